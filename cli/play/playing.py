"""Running `play`, in the TUI or in plain lines."""

import os
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from shlex import quote
from typing import TYPE_CHECKING, Any

from coachbox.cli.output import Output, print_note
from coachbox.cli.play.duel_lines import log_lines, read_choices
from coachbox.runlog.reading.formatting import short_number
from coachbox.runlog.records.play import Frame
from coachbox.trainers.evaluation.episodes import MAX_STEPS
from coachbox.trainers.play.actions import action_form, typed_action
from coachbox.trainers.play.card_game import CardGame
from coachbox.trainers.play.match import Match
from coachbox.trainers.play.session import Session

if TYPE_CHECKING:
    from coachbox.tui.play.paced_app import PacedApp

_PRINTED_EPISODES = 5


def play(match: CardGame | Session, episodes: int | None) -> None:
    """Let a person play or watch, until they leave."""
    if match.drawn:
        _open_tui(match)
    elif not match.human:
        for _ in range(episodes or _PRINTED_EPISODES):
            _print_episode(match)
    elif isinstance(match, CardGame):
        read_choices(match, episodes)
    else:
        _read_moves(match, episodes)


def _open_tui(match: CardGame | Session) -> None:
    from coachbox.tui.cardgame.app import DuelApp
    from coachbox.tui.play.app import PlayApp
    from coachbox.tui.play.replay_app import ReplayApp

    before_exit = partial(print_results, match)
    if isinstance(match, Session):
        run_screen(PlayApp(match), before_exit)
    elif match.human:
        run_screen(DuelApp(match), before_exit)
    else:
        run_screen(ReplayApp(match.next_playback(), match.next_playback), before_exit)


def run_screen(app: "PacedApp[Any]", before_exit: Callable[[], None] = lambda: None) -> None:
    """Run the app. If its environment hangs in a step, call `before_exit` and end the process."""
    failure = app.run()
    if not app.stepper.finish():
        # The step can't be interrupted, and its environment can't be closed while it runs.
        before_exit()
        os._exit(app.return_code or 0)
    if failure:
        raise failure
    if app.return_code:
        sys.exit(3)


def _print_episode(match: CardGame | Session) -> None:
    if isinstance(match, Session):
        match.start()
        _print_ending(match.advance(MAX_STEPS))
        return
    playback = match.next_playback()
    table = playback.table(playback.last, None).table
    ending = f"seed {playback.seed}  {table.outcome(playback.names) or playback.result}"
    Output().line("\n".join([*log_lines(table, playback.names), ending]))


def _read_moves(session: Session, episodes: int | None) -> None:
    output = Output()
    if len(session.team) > 1:
        output.line(f"Each action is taken by all {len(session.team)} agents.")
    for _ in range(episodes) if episodes else count():
        frame = session.start()
        output.line(f"seed {frame.seed}  {frame.seating}".rstrip())
        while frame.waiting_for:
            if frame.waiting_for == "agent":
                frame = session.advance()
            elif (action := _ask(session, frame)) is not None:
                frame = session.move(action)
            else:
                return
            output.line(step_line(frame))
        _print_ending(frame)


def _ask(session: Session, frame: Frame) -> list[float] | None:
    """The next legal action on standard input. None at its end, or on `quit`."""
    legal = [session.options[index] for index in frame.legal_options(len(session.options))]
    discrete = session.spec.action_space.shape == ()
    choices = ", ".join(one["label"] for one in legal) if discrete else action_form(session.spec)
    Output().line("\n".join([*(f"  {line}" for line in frame.numbers), f"Action ({choices}):"]))
    for line in sys.stdin:
        if line.strip() == "quit":
            break
        try:
            action = typed_action(line, session.spec)
            if frame.legal and action not in [option["action"] for option in legal]:
                raise ValueError(f"{line.strip()!r} is not legal now")
            return action
        except ValueError as error:
            print_note(f"{error}. Choose from {choices}." if discrete else f"{error}.")
    return None


def step_line(frame: Frame) -> str:
    """The step that led to this frame, with its reward and the return so far."""
    reward, total = short_number(frame.reward), short_number(frame.total_return)
    parts = (f"step {frame.step}", frame.last_move, f"reward {reward}", f"return {total}")
    return "  ".join(filter(None, parts))


def _print_ending(frame: Frame) -> None:
    Output().line(
        f"seed {frame.seed}  {frame.step} steps  return {frame.total_return:z.2f}  {frame.result}"
    )


def print_results(match: Match) -> None:
    """Print how the episodes went, and where the last was recorded."""
    if match.summary:
        Output().line(f"{match.env_name}, {match.first_name}: {match.summary}")
    if match.records:
        Output().line(f"Recorded. To see the last: coachbox replay {quote(str(match.records[-1]))}")
