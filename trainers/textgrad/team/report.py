"""What a team's run reports: its plan, and each iteration's figures."""

from collections.abc import Mapping, Sequence
from typing import Any

from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.runlog.reading.view import SCORE
from coachbox.runlog.records.events import Planned, Usage
from coachbox.runlog.records.team import Version
from coachbox.trainers.evaluation.episode_stats import evaluate
from coachbox.trainers.evaluation.episodes import Episode

Stats = dict[str, Any]

_CHARTS = ("charts/episodic_return", "gate/best_gain", "model/tokens", "model/unusable_replies")
_TAGS = {
    "avg_reward": "charts/episodic_return",
    "success_rate": "charts/success_rate",
    "avg_length": "charts/episodic_length",
    "gain": "gate/best_gain",
    "kept": "gate/rewrites_kept",
    "llm_calls": "model/calls",
    "total_tokens": "model/tokens",
    "unusable_replies": "model/unusable_replies",
    "decisions": "actor/decisions",
    "questions": "actor/different_questions",
}


def plan_of(config: TextGradConfig, steps: int) -> Planned:
    """The plan of a run that has made so many steps."""
    names = " and ".join(dict.fromkeys(model.name for model in config.models_in_use()))
    what = f"TextGrad with {names}" if names else "nothing: the formula agent"
    return Planned(
        total_steps=max(steps, config.num_iterations),
        subject=f"{what} on {config.env_id}",
        charts=_CHARTS if names else (_CHARTS[0], SCORE),
        unit="iteration",
    )


def iteration_stats(
    episodes: Sequence[Episode],
    rewrites: Sequence[Version],
    spent: Usage,
    counts: Mapping[str, int],
) -> Stats:
    """An iteration's figures. The rewards are those of the policies that it began with."""
    result = evaluate(episodes)
    gains = [v.verdict.gain for v in rewrites if v.verdict]
    return {
        "avg_reward": result.mean_return,
        "std_reward": result.std_return,
        "rewards": [episode.total_return for episode in episodes],
        "avg_length": result.mean_length,
        "success_rate": result.success_rate,
        "rewrites": len(rewrites),
        "kept": sum(version.kept for version in rewrites),
        "gain": max(gains, default=None),
        "llm_calls": spent.llm_calls,
        "input_tokens": spent.input_tokens,
        "output_tokens": spent.output_tokens,
        "total_tokens": spent.total_tokens,
        "cost_usd": None if spent.unpriced_calls else spent.cost_usd,
        **counts,
    }


def as_metrics(stats: Stats) -> dict[str, float]:
    """The figures that are charted, by TensorBoard tag."""
    return {tag: stats[key] for key, tag in _TAGS.items() if stats.get(key) is not None}
