"""Who is in the league, how strong each is, and whom the network meets next.

A member is a checkpoint whose header holds its results against the earlier ones, so the files are
the league's whole state.
"""

import jax
import numpy as np
from gymnasium.spaces import Discrete

from coachbox.configs import ConfigError, PPOConfig
from coachbox.runlog.errors import RunError
from coachbox.runlog.stopwatch import EVALUATING, spent_on
from coachbox.runlog.storage.checkpoints import LEAGUE, list_checkpoints, read_checkpoint
from coachbox.trainers.evaluation.elo import Pairing, expected_score, ratings
from coachbox.trainers.evaluation.episode_stats import TRAINING_SEED, abort_warning, evaluate
from coachbox.trainers.evaluation.episodes import play_episodes
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES
from coachbox.trainers.policies.policy import PolicyFactory
from coachbox.trainers.ppo.checkpoints import load_checkpoint, save_checkpoint
from coachbox.trainers.ppo.evaluation import NetworkPolicy
from coachbox.trainers.ppo.league.rival import KINDS, Rival
from coachbox.trainers.ppo.networks.agent import Agent
from coachbox.trainers.ppo.state import TrainState

ELO = "league/elo"
_ANCHOR = "random"
_UPDATES_A_RIVAL = 4
_PRIOR_GAMES = 8
"""How many games a prediction from the ratings counts as, beside a pair's own result."""
_LEAST_WEIGHT = 0.01


class League:
    """Prioritised fictitious self-play (Vinyals et al., 2019)."""

    def __init__(self, config: PPOConfig, context: RunContext, agent: Agent) -> None:
        if agent.spec.seats != 2 or not isinstance(agent.spec.action_space, Discrete):
            raise ConfigError(
                "league_share needs a game in which two players take turns at discrete actions, "
                f"and {config.env_id} is not one."
            )
        if config.num_processes > 1:
            raise ConfigError("league_share can't be used with num_processes above 1.")
        self.config = config
        self._context, self._agent = context, agent
        self._members: dict[str, Rival] = {}
        """The networks by their steps, earliest first."""
        self._pairings: dict[tuple[str, str], Pairing] = {}
        self._chances: dict[str, float] = {}
        for name in config.league_players:  # Find out now if it can't play.
            player = BUILTIN_POLICIES[name].create
            list(play_episodes(player, config.env, range(1), max_steps=1))

    def before_update(self, state: TrainState) -> TrainState:
        """Let the network join if that is due, and give the state its rival."""
        self._load(state)
        latest = max(map(int, self._members), default=-1) // self.config.batch_size
        if latest // self._interval < int(state.updates) // self._interval:
            self._join(state)
        random = np.random.default_rng([self.config.seed, int(state.updates) // _UPDATES_A_RIVAL])
        name = random.choice([*self._chances], p=[*self._chances.values()])
        if name in KINDS:
            unread = next(iter(self._members.values()))
            return state.replace(rival=unread._replace(kind=np.int32(KINDS.index(name))))
        return state.replace(rival=self._members[name])

    def next_stop(self, update: int) -> int:
        """The next update before which `before_update` must be called."""
        return min((update // n + 1) * n for n in (_UPDATES_A_RIVAL, self._interval))

    def finish(self, state: TrainState) -> None:
        self._load(state)
        if str(state.steps) not in self._members:
            self._join(state)

    @property
    def _interval(self) -> int:
        return -(-self.config.num_updates // self.config.league_snapshots)

    def _load(self, state: TrainState) -> None:
        """Read the members once. Set aside any after a resumed state, whose steps are made anew."""
        if self._members:
            return
        for path in reversed(list_checkpoints(self._context.run.checkpoints / LEAGUE)):
            try:
                checkpoint = read_checkpoint(path)
                if checkpoint.header.step > state.steps:
                    path.replace(f"{path}.rewound")
                else:
                    self._add(load_checkpoint(checkpoint, state), checkpoint.header.metrics)
            except RunError as error:
                self._context.log(f"{error} The league goes on without it.", "warning")

    @spent_on(EVALUATING)
    def _join(self, state: TrainState) -> None:
        config, results = self.config, dict[str, float]()
        first = TRAINING_SEED + 2 * config.league_games * int(state.updates) % 2**28
        seeds, newcomer = range(first, first + config.league_games), self._player(_rival_of(state))
        opponents = {n: BUILTIN_POLICIES[n].create for n in (_ANCHOR, *config.league_players)}
        opponents |= {name: self._player(rival) for name, rival in self._members.items()}
        for name, opponent in opponents.items():
            episodes = play_episodes(
                newcomer, config.env, seeds, opponent=opponent, check=self._context.check
            )
            played = list(episodes)
            if aborts := [game.fault for game in played if game.fault]:
                self._context.log(abort_warning(aborts, " in the league"), "warning")
            games = evaluate(played).games if len(aborts) < len(played) else None
            results[f"score/{name}"], results[f"games/{name}"] = (
                games.pairing if games else (0.5, 0)
            )
        kept = state.replace(config=config, episodes=None)
        save_checkpoint(self._context.run.checkpoints / LEAGUE, kept, metrics=results)
        self._add(state, results)
        elo, (low, high) = ratings(self._pairings, _ANCHOR)[str(state.steps)]
        self._context.report(state.steps, {ELO: elo, f"{ELO}_low": low, f"{ELO}_high": high})

    def _add(self, state: TrainState, results: dict[str, float]) -> None:
        """Add a member, and make the chance of meeting each grow with how often that beats it."""
        name = str(state.steps)
        self._members[name] = _rival_of(state)
        for other in (key.removeprefix("score/") for key in results if key.startswith("score/")):
            pairing = Pairing(results[f"score/{other}"], results[f"games/{other}"])
            self._pairings[name, other] = pairing
        rated, weights = ratings(self._pairings), {}
        for other in (*self.config.league_players, *self._members):
            score, games = self._pairings.get((name, other), (0, 0))
            expected = expected_score(rated[name].elo - rated[other].elo)
            score = (score * games + expected * _PRIOR_GAMES) / (games + _PRIOR_GAMES)
            weights[other] = (1 - score) ** 2 + _LEAST_WEIGHT
        self._chances = {other: one / sum(weights.values()) for other, one in weights.items()}

    def _player(self, rival: Rival) -> PolicyFactory:
        return lambda _: NetworkPolicy(self._agent, rival.params, rival.batch_stats, temperature=1)


def _rival_of(state: TrainState) -> Rival:
    return Rival(np.int32(0), *jax.device_get((state.params, state.batch_stats)))
