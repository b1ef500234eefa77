"""A trainer's one door to the world."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import SupportsFloat, cast

from pydantic import JsonValue

from coachbox.runlog import stopwatch
from coachbox.runlog.reading.view import RunView
from coachbox.runlog.records import events
from coachbox.runlog.records.calls import Call, CallLog
from coachbox.runlog.records.events import Activity, Event, Level, Usage, parse_event
from coachbox.runlog.records.population import PopulationView
from coachbox.runlog.records.scene import Clip
from coachbox.runlog.records.team import Team
from coachbox.runlog.steering.commands import Answer
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.runlog.storage.directory import RunDirectory
from coachbox.runlog.storage.journal import read_lines
from coachbox.runlog.storage.ledger import Ledger, PaidReply
from coachbox.runlog.storage.spending import Budget, Spending
from coachbox.trainers.host.controls import CalledOff, Controls, Rebuild, RefusedError, Stopped
from coachbox.trainers.host.recorder import Recorder

_POLL_SECONDS = 0.02


class RunContext:
    """Report, ask, check for a pause or a stop, and spend within a budget, from any thread."""

    def __init__(
        self,
        run: RunDirectory,
        recorder: Recorder,
        ledger: Ledger,
        calls: CallLog,
        controls: Controls,
    ) -> None:
        self.run = run
        self.budget = Budget()
        """The caps that `reserve` keeps to."""
        self._recorder = recorder
        self._ledger = ledger
        self._controls = controls
        self._calls = calls
        self._spending = spent = Spending(ledger)
        self._settling = threading.Lock()
        self._pauses_before_evaluation: int | None = None
        self._statuses = threading.RLock()
        self._interrupted: dict[object, events.Status] = {}
        """For each activity under way, oldest first, the status to go back to."""
        self._outage, self._calls_waiting = ExitStack(), 0
        for ask_id in self.view.asks.keys() & ledger.answers.keys():  # A crash came in between.
            self.emit(events.Answered(ask_id=ask_id, by=ledger.answers[ask_id].by))
        if spent.total != (self.view.usage or Usage()):
            self.emit(
                events.Spent(total=spent.total, by_role=spent.by_role, by_agent=spent.by_agent)
            )

    @property
    def view(self) -> RunView:
        """The run so far, as a viewer sees it."""
        return self._recorder.view

    def emit(self, event: Event) -> None:
        """Append any event."""
        self._recorder.emit(event)

    def log(self, message: str, level: Level = "info") -> None:
        """Write a line for a person to read."""
        self.emit(events.Log(message=message, level=level))

    def report(self, step: int, values: Mapping[str, SupportsFloat]) -> None:
        """Record progress to `step`, and metrics by TensorBoard tag. NaN means no measurement."""
        numbers = {name: float(value) for name, value in values.items()}
        finite = {name: number for name, number in numbers.items() if math.isfinite(number)}
        self.emit(events.Metrics(step=step, values=finite))

    def show(self, clip: Clip) -> None:
        """Replace the scene that viewers play."""
        write_atomically(self.run.scene, clip.model_dump_json().encode(), durable=False)

    def show_team(self, team: Team) -> None:
        """Replace the agents and policies that viewers list."""
        write_atomically(self.run.team, team.model_dump_json().encode(), durable=False)

    def save_media(self, name: str, data: bytes) -> Path:
        """Keep a file, such as a GIF, in the run's media folder."""
        self.run.media.mkdir(exist_ok=True)
        path = self.run.media / name
        write_atomically(path, data)
        relative = str(path.relative_to(self.run.path))
        self.emit(events.Saved(what="media", step=self.view.step, path=relative))
        return path

    @contextmanager
    def activity(self, detail: str, state: Activity | None = None) -> Iterator[None]:
        """Tell viewers of slow work that is not training. It is left out of steps per second."""
        key = object()
        with self._statuses:
            before = events.Status(state=cast(Activity, self.view.state), detail=self.view.detail)
            self.emit(events.Status(state=state or before.state, detail=detail))
            self._interrupted[key] = before
        try:
            yield
        except BaseException:
            self._end_activity(key, announce=False)
            raise
        self._end_activity(key, announce=True)

    @contextmanager
    def waiting_for_server(self, detail: str) -> Iterator[None]:
        """Save the run and show it as waiting, for as long as any thread is in such a block."""
        with self._statuses:
            if not self._calls_waiting:
                self._controls.request_save()
                self._outage.enter_context(self.activity(detail, "waiting"))
            self._calls_waiting += 1
        try:
            yield
        finally:
            with self._statuses:
                self._calls_waiting -= 1
                if not self._calls_waiting:
                    self._outage.close()

    def timing(self, work: str) -> AbstractContextManager[None]:
        """On the training thread, count a block under this name where the run's time is shown."""
        return stopwatch.spent_on(work)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Within the block, a pause that has begun does not hold the training thread.

        A later one ends the block with `RefusedError`, since it must stop all spending.
        """
        if self._pauses_before_evaluation is not None:
            raise RefusedError("an evaluation is under way")
        self._pauses_before_evaluation = self._controls.pauses
        try:
            with self.timing(stopwatch.EVALUATING):
                yield
        except CalledOff:
            raise RefusedError("the run was paused meanwhile. Ask again") from None
        finally:
            self._pauses_before_evaluation = None

    def check(self) -> None:
        """Obey the user: wait here while the run is paused, and raise `Stopped` if it must end.

        On the training thread this is also where saving and editing happen.
        """
        self._obey()
        if not self._controls.paused:
            return
        if not self._on_training_thread():
            self._wait_out_pause()
        elif self._pauses_before_evaluation is None:
            with self.activity("", "paused"), self.timing(stopwatch.PAUSED):
                self._wait_out_pause()
        elif self._pauses_before_evaluation != self._controls.pauses:
            raise CalledOff

    def save(self) -> None:
        """Have a checkpoint written now, on the training thread, of what must not be redone."""
        self._controls.save()

    @property
    def stopping(self) -> bool:
        """Whether the next `check` will raise `Stopped`."""
        return self._controls.stop is not None

    def show_board(self, board: PopulationView) -> None:
        """Replace the population of prompts that viewers list."""
        write_atomically(self.run.population, board.model_dump_json().encode(), durable=False)

    @property
    def answers(self) -> list[Answer]:
        """Every answer that the run has ever had, in order."""
        return list(self._ledger.answers.values())

    def post(
        self, ask_id: str, question: str, choices: Sequence[str] = (), data: JsonValue = None
    ) -> None:
        """Ask without waiting. An id that is open, or was ever answered, is not asked again."""
        if ask_id not in self._ledger.answers and ask_id not in self.view.asks:
            self.emit(
                events.Asked(ask_id=ask_id, question=question, choices=tuple(choices), data=data)
            )
            self._recorder.sync()  # An answer must never outlive its question.

    def asked(self, ask_id: str) -> events.Asked | None:
        """What was asked under an id, even if it has been withdrawn."""
        if asked := self.view.asks.get(ask_id):
            return asked
        found = (parse_event(line) for line in read_lines(self.run.events) if b'"asked"' in line)
        return next((e for e in found if isinstance(e, events.Asked) and e.ask_id == ask_id), None)

    def wait_until(self, happened: Callable[[], object], detail: str) -> None:
        """Wait for something that a person does, and tell viewers what."""
        if not happened():
            with self.activity(detail, "waiting"), self.timing(stopwatch.PERSON):
                while not happened():
                    time.sleep(_POLL_SECONDS)
                    self.check()

    def ask(
        self, ask_id: str, question: str, choices: Sequence[str] = (), data: JsonValue = None
    ) -> Answer:
        """Wait for a person's answer. An id that was ever answered is not asked again."""
        self.post(ask_id, question, choices, data)
        self.wait_until(lambda: ask_id in self._ledger.answers, "for an answer")
        return self._ledger.answers[ask_id]

    def reserve(self, worst_case: Usage, role: str | None = None, agent: str | None = None) -> str:
        """Set aside the most that a call can cost, before making it, and return an id for `settle`.

        Waits while calls in flight hold the room, and raises `OverBudgetError` if there is none.
        """
        while (reservation := self.try_reserve(worst_case, role, agent)) is None:
            self.check()
            time.sleep(_POLL_SECONDS)
        return reservation

    def try_reserve(
        self, worst_case: Usage, role: str | None = None, agent: str | None = None
    ) -> str | None:
        """`reserve`, which returns None where that would wait."""
        return self._spending.try_reserve(worst_case, self.budget, role, agent)

    def settle(self, reservation: str, actual: Usage, reply: PaidReply | None = None) -> None:
        """Record what a reserved call really cost, and in the same write what it bought."""
        with self._settling:
            self.emit(self._spending.settle(reservation, actual, reply))

    def paid_reply(self, key: str) -> PaidReply | None:
        """The reply that this run has bought under a key, on any of its hosts."""
        return self._spending.replies.get(key)

    def record_call(self, call: Call) -> None:
        """Keep a model call for a person to read."""
        self._calls.append(call)

    def _end_activity(self, key: object, *, announce: bool) -> None:
        """An outage may end beneath a later activity, such as a pause, which then stays shown."""
        with self._statuses:
            keys = list(self._interrupted)
            before = self._interrupted.pop(key)
            if key is not keys[-1]:
                self._interrupted[keys[keys.index(key) + 1]] = before
            elif announce:
                self.emit(before)

    def _on_training_thread(self) -> bool:
        return threading.current_thread() is self._controls.training_thread

    def _obey(self) -> None:
        if self._on_training_thread():
            self._controls.run_errands()
        elif self._controls.rebuilding:  # Or a paused one would hold the old trainer up.
            raise Rebuild
        if self._controls.stop:
            raise Stopped(*self._controls.stop)

    def _wait_out_pause(self) -> None:
        while self._controls.paused:
            time.sleep(_POLL_SECONDS)
            self._obey()
