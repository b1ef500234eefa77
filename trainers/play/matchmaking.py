"""Setting up a match from the flags of `play`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coachbox.configs import ConfigError, EnvConfig
from coachbox.envs import HostEnv
from coachbox.trainers.evaluation.episodes import LiveEpisode, open_env
from coachbox.trainers.evaluation.recordings import make_folder
from coachbox.trainers.play.card_game import CardGame
from coachbox.trainers.play.session import Session
from coachbox.trainers.policies.players import Player, PlayerSetup


@contextmanager
def open_match(
    setup: PlayerSetup,
    mode: str | None,
    agent: str | None,
    opponent: str | None,
    seed: int,
    record: Path | None,
    *,
    drawn: bool,
) -> Iterator[CardGame | Session]:
    """Open a match for a person to play or watch. An episode that they leave is still recorded."""
    players = setup.players(agent, opponent)
    config = setup.environment(players)
    with open_env(config) as env:
        game = env.spec.seats > 1
        watching = mode == "agent" if mode else bool(opponent or (agent and not game))
        if opponent and not (game and watching):
            raise ConfigError(
                "--opponent is for watching a game such as connect4. To play against a policy "
                "yourself, name it with --agent."
            )
        if agent and not (watching or game or env.spec.num_agents > 1):
            raise ConfigError(
                f"{config.env_id} has no place for --agent beside you. To watch it: --mode agent."
            )
        own = players[0] if agent else _default_player(env, config, seed)
        rival = players[-1] if opponent else own
        if record:
            make_folder("--record", record)
        has_table = game and LiveEpisode(env, config, seed, None).env.tabletop(None)
        kind = CardGame if has_table else Session
        match = kind(env, config, own, rival, seed, human=not watching, drawn=drawn, record=record)
        try:
            yield match
        finally:
            match.abandon()


def _default_player(env: HostEnv, config: EnvConfig, seed: int) -> Player:
    """The best built-in player that can play here."""
    for name in ("greedy",) if env.spec.seats > 1 else ("rule", "greedy"):
        player = Player.builtin(name)
        with suppress(ConfigError):
            player.source.create(env.spec).act([LiveEpisode(env, config, seed, None).turn])
            return player
    return Player.builtin("random")
