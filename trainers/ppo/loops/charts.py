"""Choosing a run's first charts, and averaging updates' figures into their points."""

from statistics import fmean

from coachbox.envs.core.spec import EnvSpec
from coachbox.runlog.reading.view import SCORE


def first_charts(spec: EnvSpec) -> tuple[str, ...]:
    """The metrics that tell the most about this sort of environment."""
    if spec.seats > 1:  # Against itself a policy wins half its games, however good it is.
        results = ["charts/win_rate", "charts/episodic_length", SCORE, "losses/explained_variance"]
    else:
        fourth = "charts/success_rate" if spec.has_goal else "losses/explained_variance"
        results = ["charts/episodic_return", "charts/episodic_length", SCORE, fourth]
    return (*results, "losses/entropy", "losses/value_loss")


def chart_points(updates: list[dict[str, float]], spec: EnvSpec) -> dict[str, float]:
    """Losses as means over the updates, and results as means over the episodes that ended."""
    losses = [name for name in updates[0] if name.startswith("losses/")]
    points = {name: fmean(update[name] for update in updates) for name in losses}
    if updates[0].get("taught"):
        points["charts/agreement"] = updates[0]["agreed"] / updates[0]["taught"]
    results = ["episodic_return", "episodic_length"]
    results += ["success_rate"] if spec.has_goal and spec.seats == 1 else []
    if ended := sum(update["episodes"] for update in updates):
        points |= {f"charts/{name}": sum(one[name] for one in updates) / ended for name in results}
    return points
