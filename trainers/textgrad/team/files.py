"""A run's policy file and episode files, and the copies that the user has asked for."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from coachbox.configs import ConfigError
from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.envs import Briefing
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.runlog.storage.checkpoints import list_checkpoints
from coachbox.runlog.storage.directory import users_path
from coachbox.trainers.errors import explain
from coachbox.trainers.evaluation.filming import NothingToDrawError
from coachbox.trainers.evaluation.recordings import as_gif
from coachbox.trainers.evaluation.render_worker import draw_safely
from coachbox.trainers.host import RunContext
from coachbox.trainers.textgrad.team.evidence import Evidence
from coachbox.trainers.textgrad.team.manager import PolicyManager


class RunFiles:
    """Writes the files. A copy that fails is only a warning, since the run has its own."""

    def __init__(self, config: TextGradConfig, context: RunContext, briefing: Briefing) -> None:
        self._config, self._context = config, context
        self._users = users_path(config.policy_path, context.run)
        if config.starting_policy:
            briefing = replace(briefing, starting_policy=config.starting_policy.strip())
        self._open = partial(PolicyManager, briefing=briefing)
        self.policies = self._open(context.run.policies, data={})
        """The history of the team's texts."""

    def first_texts(self, given: Mapping[str, str]) -> dict[str, str]:
        """Start the history from `given`, or else from `policy_path`, and return the texts."""
        if list_checkpoints(self._context.run.checkpoints):  # `restore` is about to replace it.
            return self.policies.get_current_policies()
        if given:
            if self._users and self._users.exists():
                raise ConfigError(
                    f"init_from: {self._users} already holds policies to start from. Drop "
                    "init_from, or give another policy_path."
                )
            self.policies.set_iteration(0, given)
        elif self._users:
            self.policies = self._open(self._users)
        start = self._config.start_iteration
        texts = self.policies.load_specific_iteration(
            self.policies.current_iteration if start is None else start
        )
        self.policies.policy_path = self._context.run.policies
        return texts

    def restore(self, data: Any) -> None:
        """Take the history that a checkpoint holds."""
        self.policies = self._open(self._context.run.policies, data=data)

    def copy_policies(self) -> None:
        """Update `policy_path`, unless that would lose what something else wrote there."""
        if self._users is None:
            return
        try:
            if self._users.exists() and not self.policies.continues(self._open(self._users)):
                raise ConfigError(f"{self._users} has been changed by something else.")
            self.policies.write(self._users)
        except (ConfigError, OSError) as error:
            own = self._context.run.policies
            self._context.log(f"{explain(error)} The policies are in {own}.", "warning")

    def keep_episodes(self, evidence: Evidence, iteration: int) -> None:
        """Keep the episodes that the critic read."""
        run = self._context.run
        copies = users_path(self._config.experiments_dir, run)
        for episode, transcript in evidence.worst:
            name = f"iteration_{iteration}/episode_{transcript['episode_id']}"
            files = {f"{name}.json": json.dumps(transcript).encode()}
            if self._config.save_gifs:
                try:
                    files[f"{name}.gif"] = draw_safely(as_gif, episode)
                except NothingToDrawError:
                    pass
                except Exception as error:
                    self._context.log(f"Can't draw the GIF: {explain(error)}", "warning")
            _write_all(run.path / "episodes", files)
            try:
                if copies:
                    _write_all(copies / run.name / "episodes", files)
            except OSError as error:
                self._context.log(f"Can't copy to experiments_dir: {explain(error)}", "warning")


def _write_all(folder: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, data, durable=False)
