"""From the names of policies to their comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coachbox.configs import ConfigError
from coachbox.runlog.storage.checkpoints import Checkpoint
from coachbox.runlog.storage.directory import runs_folder
from coachbox.trainers.evaluation.comparison.comparison import Comparison, EvalPlan
from coachbox.trainers.evaluation.comparison.on_episodes import episode_plan
from coachbox.trainers.evaluation.comparison.on_examples import ExampleOptions, example_plan
from coachbox.trainers.evaluation.comparison.playing import EpisodeOptions
from coachbox.trainers.policies.loading import saved_by
from coachbox.trainers.policies.model_overrides import ModelOverrides
from coachbox.trainers.policies.players import PlayerSetup


@dataclass(frozen=True)
class EvalRequest:
    """What the user has asked to be measured, and how."""

    names: Sequence[str]
    setup: PlayerSetup
    options: EpisodeOptions = field(default_factory=EpisodeOptions)
    opponent: str | None = None
    task: ExampleOptions = field(default_factory=ExampleOptions)

    def comparison(self) -> Comparison:
        """Load the policies and check all that can be checked without spending."""
        return Comparison(self._plan(), self.setup.overrides)

    def _plan(self) -> EvalPlan:
        setup, options = self.setup, self.options
        found = {name: setup.find(name) for name in self.names}
        prompts = {
            name: one
            for name, one in found.items()
            if isinstance(one, Checkpoint) and saved_by(one).load_answerer
        }
        if not prompts:
            players = [setup.player(name, one) for name, one in found.items()]
            _refuse(vars(self.task), f"is for prompts, and {self.names[0]} plays an environment")
            return episode_plan(players, self.opponent, setup, options)
        prompt = next(iter(prompts))
        if player := next((name for name in found if name not in prompts), None):
            raise ConfigError(
                f"{prompt} answers queries, and {player} plays an environment, so no measure "
                "suits both. Evaluate each kind apart."
            )
        flags = {"env": setup.env_id, "opponent": self.opponent, **vars(options)}
        del flags["episodes"], flags["seed"]
        _refuse(flags, f"is for environments, and {prompt} answers queries")
        return example_plan(prompts, self.task, setup, options)


def compare_policies(
    *policies: str | Path,
    episodes: int | None = None,
    seed: int = 0,
    env: str | None = None,
    opponent: str | None = None,
    dataset: str | None = None,
    metric: str | None = None,
    assignments: Sequence[str] = (),
    model: str | None = None,
    base_url: str | None = None,
    budget_usd: float | None = None,
    budget_tokens: int | None = None,
    runs_dir: Path | str | None = None,
    trust: bool = False,
) -> list[dict[str, Any]]:
    """Measure one policy or several, and return the lines that `coachbox eval --json` prints.

    The keywords are that command's flags, with `assignments` for `--set`.
    """
    if not policies or (episodes is not None and episodes < 1):
        raise ConfigError("Give at least one policy, and at least one episode.")
    overrides = ModelOverrides(model, base_url, budget_usd, budget_tokens)
    verb, folder = "use trust=True, or evaluate it", runs_folder(runs_dir)
    setup = PlayerSetup(verb, env, assignments, "cpu", trust, folder, overrides)
    options, task = EpisodeOptions(episodes, seed=seed), ExampleOptions(dataset, metric)
    comparison = EvalRequest(list(map(str, policies)), setup, options, opponent, task).comparison()
    comparison.run()
    if comparison.errors:
        raise comparison.errors[0]
    return list(comparison.records())


def _refuse(flags: Mapping[str, object], reason: str) -> None:
    for key, value in flags.items():
        if value is not None:
            raise ConfigError(f"--{key.replace('_', '-')} {reason}. Leave it out.")
