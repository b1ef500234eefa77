"""The two checkpoints that a run keeps beside its latest: where it started, and its best."""

from collections.abc import Callable
from contextlib import suppress

from coachbox.runlog.errors import RunError
from coachbox.runlog.reading.view import SCORE
from coachbox.runlog.storage.checkpoints import read_copy, write_checkpoint
from coachbox.runlog.storage.directory import RunDirectory
from coachbox.trainers.evaluation.episode_stats import MONITOR_SEED
from coachbox.trainers.host import RunContext
from coachbox.trainers.inputs import starting_checkpoint
from coachbox.trainers.ppo.checkpoints import SUFFIX, load_checkpoint, load_weights, save_checkpoint
from coachbox.trainers.ppo.evaluation import evaluate_policy
from coachbox.trainers.ppo.state import TrainState, with_embedding_file


def starting_state(fresh: TrainState, run: RunDirectory, warn: Callable[[str], None]) -> TrainState:
    """With what `checkpoint` or else `embedding_file` gives, of which the run keeps a copy."""
    given, copy = fresh.config.checkpoint, run.checkpoints / f"start{SUFFIX}"
    if given is None and fresh.config.embedding_file is None:
        return fresh
    if copy.exists():
        source = given or fresh.config.embedding_file
        return load_weights(read_copy(copy, source), fresh, lambda _: None)
    if given is None:
        state = with_embedding_file(fresh)
        save_checkpoint(copy, state)
        return state
    checkpoint = starting_checkpoint(given, run.path.parent)
    state = load_weights(checkpoint, fresh, warn)
    write_checkpoint(copy, checkpoint.header, checkpoint.state)
    return state


class BestCheckpoint:
    """The state with the highest periodic score so far. Of equals, the latest."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._best: tuple[float, int] | None = None
        """Its score, and the episodes behind that."""

    def consider(self, state: TrainState, score: float) -> None:
        """Keep this state unless a better one is kept."""
        path, count = self._context.run.checkpoints / f"best{SUFFIX}", state.config.eval_episodes
        if self._best is None or self._best[1] != count:
            # An earlier host may have scored it under other settings, or on other code.
            with suppress(RunError):
                kept = load_checkpoint(path, state)
                self._best = evaluate_policy(kept, count, MONITOR_SEED).mean_return, count
        if self._best is None or score >= self._best[0]:
            save_checkpoint(path, state, metrics={SCORE: score})
            self._best = score, count
