"""`play`."""

import os
import sys
from itertools import count
from typing import TYPE_CHECKING

from coachbox.cli.output import Output, has_terminal, print_note
from coachbox.cli.play_actions import action_form, typed_action
from coachbox.cli.play_session import Session
from coachbox.cli.players import Player, Setup
from coachbox.configs import ConfigError, EnvConfig
from coachbox.envs import HostEnv
from coachbox.runlog.narration import short_number
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES
from coachbox.trainers.policies.episodes import MAX_STEPS, LiveEpisode, open_env

if TYPE_CHECKING:
    from coachbox.tui.play_session import Moment

_PRINTED_EPISODES = 5


def play(
    setup: Setup,
    mode: str | None,
    agent: str | None,
    opponent: str | None,
    seed: int,
    episodes: int | None,
    *,
    no_tui: bool,
) -> int:
    """Let a person play or watch, until they leave."""
    players = setup.players(agent, opponent)
    config, drawn = setup.environment(players), has_terminal() and not no_tui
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
        session = Session(env, config, own, rival, seed, human=not watching, drawn=drawn)
        if drawn:
            _open_tui(session)
        elif watching:
            _print_episodes(session, episodes or _PRINTED_EPISODES)
        else:
            _read_moves(session, episodes)
    _print_tally(session)
    return 0


def _default_player(env: HostEnv, config: EnvConfig, seed: int) -> Player:
    """The best built-in player that can play here."""
    for name in ("greedy",) if env.spec.seats > 1 else ("rule", "greedy"):
        try:
            policy = BUILTIN_POLICIES[name].create(env.spec)
            policy.act([LiveEpisode(env, config, seed, None).turn])
        except ConfigError:
            continue
        return Player(name, BUILTIN_POLICIES[name])
    return Player("random", BUILTIN_POLICIES["random"])


def _open_tui(session: Session) -> None:
    from coachbox.tui.play_app import PlayApp

    app = PlayApp(session)
    failure = app.run()
    if not app.stepper.finish():
        # A step that does not return can't be interrupted, nor its environment closed under it.
        _print_tally(session)
        os._exit(app.return_code or 0)
    if failure:
        raise failure
    if app.return_code:
        sys.exit(3)


def _print_episodes(session: Session, episodes: int) -> None:
    for _ in range(episodes):
        session.start()
        _print_ending(session.advance(MAX_STEPS))


def _read_moves(session: Session, episodes: int | None) -> None:
    output = Output()
    if len(session.team) > 1:
        output.line(f"Each action is taken by all {len(session.team)} agents.")
    for _ in range(episodes) if episodes else count():
        moment = session.start()
        output.line(f"seed {moment['seed']}  {moment['seating']}".rstrip())
        while moment["waiting_for"]:
            if moment["waiting_for"] == "agent":
                moment = session.advance()
            elif (action := _ask(session, moment)) is not None:
                moment = session.move(action)
            else:
                return
            output.line(
                f"step {moment['step']}  {moment['last_move']}  reward "
                f"{short_number(moment['reward'])}  return {short_number(moment['total_return'])}"
            )
        _print_ending(moment)


def _ask(session: Session, moment: "Moment") -> list[float] | None:
    """The next legal action on standard input. None at its end, or on `quit`."""
    masks = moment["legal"]
    legal = [
        option
        for index, option in enumerate(session.options)
        if masks is None or any(row[index] for row in masks)
    ]
    discrete = session.spec.action_space.shape == ()
    choices = ", ".join(one["label"] for one in legal) if discrete else action_form(session.spec)
    Output().line("\n".join([*(f"  {line}" for line in moment["numbers"]), f"Action ({choices}):"]))
    for line in sys.stdin:
        if line.strip() == "quit":
            break
        try:
            action = typed_action(line, session.spec)
            if masks and action not in [option["action"] for option in legal]:
                raise ValueError(f"{line.strip()!r} is not legal now")
            return action
        except ValueError as error:
            print_note(f"{error}. Choose from {choices}." if discrete else f"{error}.")
    return None


def _print_ending(moment: "Moment") -> None:
    Output().line(
        f"seed {moment['seed']}  {moment['step']} steps  "
        f"return {moment['total_return']:.2f}  {moment['result']}"
    )


def _print_tally(session: Session) -> None:
    if session.tally:
        who = "you" if session.human else session.agent_name
        Output().line(f"{session.env_name}, {who}: {session.tally}")
