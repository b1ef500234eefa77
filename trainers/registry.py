"""What a trainer is to its host, and the trainers by name."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol

from coachbox.configs import RunConfig
from coachbox.configs.schemas.chain import ChainConfig
from coachbox.runlog.steering.commands import Edit
from coachbox.runlog.storage.checkpoints import Checkpoint

if TYPE_CHECKING:
    from coachbox.trainers.host.context import RunContext

_TRAINERS = {
    "distill": "coachbox.trainers.distill.trainer:DistillTrainer",
    "evolution": "coachbox.trainers.evolution.trainer:EvolutionTrainer",
    "ppo": "coachbox.trainers.ppo.trainer:PPOTrainer",
    "search": "coachbox.trainers.search.trainer:SearchTrainer",
    "textgrad": "coachbox.trainers.textgrad.team.trainer:MonteCarloTrainer",
}
_CHAIN = "coachbox.trainers.textgrad.chain.trainer:ChainTrainer"


class Trainer(Protocol):
    """Built from a config and a `RunContext`, and then driven by the host on one thread.

    After its constructor a trainer may call `context.check()` wherever its state is fit to be
    saved or edited, and should do so during anything slow. A model call in `prepare`, `step` or
    `finish` may unwind the method, which is then called again: see `RunContext.interruptible`.
    """

    checkpoint_suffix: str

    @property
    def steps(self) -> int:
        """How far training has come."""

    @property
    def done(self) -> bool:
        """Whether no step remains."""

    @property
    def steps_between_saves(self) -> int:
        """How much work may be lost to a crash."""

    def load(self, checkpoint: Checkpoint) -> None:
        """Take the state that `save` wrote."""

    def prepare(self) -> None:
        """Announce the plan and do what precedes the first step. Follows any `load`."""

    def step(self) -> None:
        """Train a little, and report it."""

    def apply(self, edit: Edit) -> None:
        """Make a person's change, or raise `RefusedError` and change nothing."""

    def adjust(self, config: Any) -> None:
        """Go on with a config that differs only in its `in_place` keys."""

    def evaluate(self) -> None:
        """Report a score of the present policy, or raise `RefusedError`.

        It is called within `check()`, so perhaps in the middle of a step or before `prepare`, and
        must leave the state, and so all that training then does, as it is.
        """

    def save(self, path: Path, ledger_position: int) -> None:
        """Write a checkpoint from which training continues exactly."""

    def finish(self) -> None:
        """Score the result, and leave whatever else the user takes away."""

    def close(self) -> None:
        """Release what the trainer holds. Called however its work ends."""


TrainerFactory = Callable[[Any, "RunContext"], Trainer]


def create_trainer(config: RunConfig, context: "RunContext") -> Trainer:
    """Import and build the trainer that a config names."""
    name = _CHAIN if isinstance(config, ChainConfig) else _TRAINERS[config.trainer]
    factory: TrainerFactory = resolve_name(name)
    return factory(config, context)
