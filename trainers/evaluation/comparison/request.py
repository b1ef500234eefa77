"""From the names of policies to their comparison."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from coachbox.configs import ConfigError
from coachbox.runlog.storage.checkpoints import Checkpoint
from coachbox.runlog.storage.directory import runs_folder
from coachbox.trainers.evaluation.comparison.comparison import Comparison, EvalOptions
from coachbox.trainers.evaluation.comparison.on_episodes import compare_on_episodes
from coachbox.trainers.evaluation.comparison.on_examples import compare_on_examples
from coachbox.trainers.policies.loading import saved_by
from coachbox.trainers.policies.model_overrides import ModelOverrides
from coachbox.trainers.policies.players import PlayerSetup

_FOR_PROMPTS = ("dataset", "metric")
_FOR_ENVIRONMENTS = ("env", "opponent", "num_envs", "max_steps", "record", "gif")


def plan_comparison(names: Sequence[str], setup: PlayerSetup, options: EvalOptions) -> Comparison:
    """Load the policies, and check all that can be checked without spending."""

    def refuse(keys: Sequence[str], reason: str) -> None:
        flags = vars(options) | {"env": setup.env_id}
        for key in keys:
            if flags[key] is not None:
                raise ConfigError(f"--{key.replace('_', '-')} {reason}. Leave it out.")

    found = {name: setup.find(name) for name in names}
    prompts = {
        name: one
        for name, one in found.items()
        if isinstance(one, Checkpoint) and saved_by(one).load_answerer
    }
    if not prompts:
        players = [setup.player(name, one) for name, one in found.items()]
        refuse(_FOR_PROMPTS, f"is for prompts, and {names[0]} plays an environment")
        return compare_on_episodes(players, setup, options)
    prompt = next(iter(prompts))
    if player := next((name for name in found if name not in prompts), None):
        raise ConfigError(
            f"{prompt} answers queries, and {player} plays an environment, so no measure "
            "suits both. Evaluate each kind apart."
        )
    refuse(_FOR_ENVIRONMENTS, f"is for environments, and {prompt} answers queries")
    return compare_on_examples(prompts, setup, options)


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
    options = EvalOptions(episodes, seed, opponent, dataset, metric)
    comparison = plan_comparison(list(map(str, policies)), setup, options)
    comparison.run()
    if comparison.errors:
        raise comparison.errors[0]
    return list(comparison.records())
