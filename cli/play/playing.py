"""`play`."""

import sys
from functools import partial
from itertools import count
from pathlib import Path
from shlex import quote

from coachbox.cli.output import Output, has_terminal, print_note
from coachbox.cli.play.duel_lines import read_choices
from coachbox.cli.play.screen import run_screen
from coachbox.cli.play.table_text import log_lines
from coachbox.runlog.reading.formatting import short_number
from coachbox.runlog.records.play import Moment
from coachbox.trainers.evaluation.episodes import MAX_STEPS
from coachbox.trainers.play.actions import action_form, typed_action
from coachbox.trainers.play.card_game import CardGame
from coachbox.trainers.play.match import Match
from coachbox.trainers.play.matchmaking import open_match
from coachbox.trainers.play.session import Session
from coachbox.trainers.policies.players import PlayerSetup

_PRINTED_EPISODES = 5


def play(
    setup: PlayerSetup,
    mode: str | None,
    agent: str | None,
    opponent: str | None,
    seed: int,
    episodes: int | None,
    record: Path | None,
    *,
    no_tui: bool,
) -> int:
    """Let a person play or watch, until they leave."""
    drawn = has_terminal() and not no_tui
    with open_match(setup, mode, agent, opponent, seed, record, drawn=drawn) as match:
        if drawn:
            _open_tui(match)
        else:
            _play_in_lines(match, episodes)
    _print_tally(match)
    return 0


def _open_tui(match: CardGame | Session) -> None:
    from coachbox.tui.cardgame.app import DuelApp
    from coachbox.tui.play.app import PlayApp
    from coachbox.tui.play.replay_app import ReplayApp

    farewell = partial(_print_tally, match)
    if isinstance(match, Session):
        run_screen(PlayApp(match), farewell)
    elif match.human:
        run_screen(DuelApp(match), farewell)
    else:
        run_screen(ReplayApp(match.next_reel(), match.next_reel), farewell)


def _play_in_lines(match: CardGame | Session, episodes: int | None) -> None:
    if isinstance(match, CardGame):
        if match.human:
            read_choices(match, episodes)
        else:
            _print_duels(match, episodes or _PRINTED_EPISODES)
    elif match.human:
        _read_moves(match, episodes)
    else:
        _print_episodes(match, episodes or _PRINTED_EPISODES)


def _print_duels(match: Match, duels: int) -> None:
    for _ in range(duels):
        reel = match.next_reel()
        table = reel.table(reel.last, None)["table"]
        ending = f"seed {reel.seed}  {table.outcome(reel.names) or reel.result}"
        Output().line("\n".join([*log_lines(table, reel.names), ending]))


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


def _ask(session: Session, moment: Moment) -> list[float] | None:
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


def _print_ending(moment: Moment) -> None:
    Output().line(
        f"seed {moment['seed']}  {moment['step']} steps  "
        f"return {moment['total_return']:z.2f}  {moment['result']}"
    )


def _print_tally(match: Match) -> None:
    if match.tally:
        who = "you" if match.human else match.agent_name
        Output().line(f"{match.env_name}, {who}: {match.tally}")
    if match.records:
        Output().line(f"Recorded. To see the last: coachbox replay {quote(str(match.records[-1]))}")
