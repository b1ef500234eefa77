"""The training thread: building a trainer, driving it, and keeping its checkpoints."""

import gc
from contextlib import closing
from pathlib import Path

from coachbox.configs import ConfigError, RunConfig
from coachbox.configs.loader import checked_config
from coachbox.llm.errors import ModelError
from coachbox.runlog import events
from coachbox.runlog.checkpoints import checkpoint_path, last_whole_checkpoint, list_checkpoints
from coachbox.runlog.commands import Edit
from coachbox.runlog.errors import RunError
from coachbox.runlog.spending import OverBudgetError
from coachbox.trainers.errors import OutsideError, StartError, explain, is_out_of_memory
from coachbox.trainers.host.controls import RefusedError, Stopped
from coachbox.trainers.host.host import Host
from coachbox.trainers.host.settings import change_config, stored_config
from coachbox.trainers.trainer import Trainer, TrainerFactory
from coachbox.trainers.trust import require_trust


class _Reconfigured(BaseException):
    """Unwinds a trainer so that it can be built again from the run's new config."""


class Worker:
    """Runs a trainer from the last whole checkpoint until it ends."""

    _config: RunConfig
    _trainer: Trainer

    def __init__(self, host: Host, create_trainer: TrainerFactory) -> None:
        self._host = host
        self._context = host.context
        self._create_trainer = create_trainer
        self.cause: BaseException | None = None
        """What ended the work, unless it finished."""

    def run(self) -> None:
        """Work until the end, whatever that is."""
        try:
            while not self._start_and_train():
                pass
        except BaseException as cause:
            self.cause = cause
        finally:
            gc.unfreeze()

    def save(self) -> None:
        """Write a checkpoint, and drop the oldest."""
        run, trainer = self._host.run, self._trainer
        path = checkpoint_path(run.checkpoints, trainer.steps, trainer.checkpoint_suffix)
        self._host.recorder.sync()
        trainer.save(path, len(self._host.ledger.entries))
        relative = str(path.relative_to(run.path))
        self._context.emit(events.Saved(what="checkpoint", step=trainer.steps, path=relative))
        for old in list_checkpoints(run.checkpoints)[self._config.keep_checkpoints :]:
            old.unlink()

    def apply(self, edit: Edit) -> None:
        """Pass a person's edit to the trainer."""
        self._trainer.apply(edit)

    def reconfigure(self, values: dict[str, object]) -> None:
        """Store a new config, and go on from here with a trainer built from it."""
        try:
            config = checked_config(values, "the new config")
            if self._config.needs_new_process(config):
                raise ConfigError("a process keeps its devices. Stop the run, then resume it.")
            change_config(self._context, config)
        except ConfigError as error:
            raise RefusedError(str(error)) from error
        self._host.controls.add_errand(_unwind)

    def _start_and_train(self) -> bool:
        """Whether training finished, as opposed to needing a new trainer."""
        self._start()
        with closing(self._trainer):
            self._restore()
            try:
                self._train()
            except _Reconfigured:
                self.save()
                return False
            except (Stopped, OverBudgetError, ModelError, OutsideError):
                self.save()
                raise
        return True

    def _start(self) -> None:
        run = self._host.run
        self._config = stored_config(run)
        require_trust(self._config.code, run.name)
        self._context.emit(events.Status(state="starting", detail="loading"))
        try:
            copy = self._config.tb_dir and Path(self._config.tb_dir).expanduser() / run.name
            for folder in filter(None, (run.tensorboard, copy)):
                self._host.recorder.add_tensorboard(Path(folder), self._config.to_dict())
            self._trainer = self._create_trainer(self._config, self._context)
        except (ConfigError, RunError, StartError, ModelError, OverBudgetError):
            raise
        except Exception as error:
            if is_out_of_memory(error):
                raise
            raise StartError(f"Could not start: {explain(error)}") from error

    def _restore(self) -> None:
        checkpoint, damaged = last_whole_checkpoint(self._host.run.checkpoints)
        for path in damaged:
            path.rename(path.with_name(path.name + ".damaged"))
            self._context.log(
                f"{path.name} is damaged, so an earlier checkpoint serves.", "warning"
            )
        if checkpoint:
            self._trainer.load(checkpoint)
        if checkpoint or self._context.view.step:
            self._context.emit(events.Rewound(step=self._trainer.steps))
        position = checkpoint.header.ledger_position if checkpoint else 0
        for edit in self._host.ledger.edits_since(position):
            try:
                self._trainer.apply(edit)
            except RefusedError as error:
                self._context.log(f"The edit {edit.name} no longer applies: {error}", "warning")

    def _train(self) -> None:
        trainer, context = self._trainer, self._context
        context.emit(events.Status(state="starting"))
        context.check()
        trainer.prepare()
        gc.freeze()  # Or each full collection would walk every loaded library again.
        context.emit(events.Status(state="running"))
        while not trainer.done:
            context.check()
            interval = trainer.steps_between_saves
            due = (trainer.steps // interval + 1) * interval
            trainer.step()
            if trainer.steps >= due or trainer.done:
                self.save()
        trainer.finish()


def _unwind() -> None:
    raise _Reconfigured
