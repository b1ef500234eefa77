"""A run's stored config: reading it back, and changing it."""

from coachbox.configs import RunConfig
from coachbox.configs.changes import change_lines, changes_between, changes_on_resume
from coachbox.configs.loading.loader import checked_config
from coachbox.runlog.errors import RunError
from coachbox.runlog.storage.directory import OWN_LOOP, RunDirectory
from coachbox.trainers.host.context import RunContext

_private: dict[str, RunConfig] = {}
"""By run id, the configs with secrets that this process was given. No file holds those."""


def hold_secrets(run: RunDirectory, config: RunConfig) -> None:
    """Have `stored_config` restore this config's secrets for as long as this process lives."""
    if config.secrets():
        _private[run.manifest.id] = config
    else:
        _private.pop(run.manifest.id, None)


def private_config(run: RunDirectory) -> RunConfig | None:
    """The config in force, if `hold_secrets` keeps secrets for it."""
    return stored_config(run) if run.manifest.id in _private else None


def stored_config(run: RunDirectory) -> RunConfig:
    """The config in force. It is plain data, even if it was written in Python."""
    if run.manifest.trainer == OWN_LOOP:
        raise RunError(f"{run.name} is driven by its own script. Run that script to continue it.")
    config = checked_config(run.read_config(), str(run.config))
    return config.with_secrets_of(_private.get(run.manifest.id, config))


def change_config(context: RunContext, config: RunConfig, by: str | None = None) -> None:
    """Put a config in force for good, and log what differs. `by` sent it to a live host."""
    before = stored_config(context.run)
    changes_on_resume(before, config)
    changes = changes_between(before, config)
    hold_secrets(context.run, config.with_secrets_of(before))
    if changes:
        context.run.write_config(config.to_dict())
    for line in change_lines(changes, by):
        context.log(line)
