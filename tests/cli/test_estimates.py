"""The launcher's estimate, held against what a run then does."""

import pytest

from coachbox.configs.loading.loader import file_layers
from coachbox.configs.loading.overrides import Overrides
from coachbox.trainers.registry import trainer_spec


def estimate(config):
    return trainer_spec(config).estimate(config)


def estimate_of(preset, *assignments, model=None, base_url=None):
    return estimate(Overrides(assignments, {}, model, base_url).over(file_layers(preset)))


@pytest.mark.parametrize(
    ("preset", "assignments"),
    [
        ("prompt-scored", ["max_queries_per_phase=8"]),
        ("pistonball-textgrad", ["num_iterations=2", "num_pistons=6", "max_cycles=10"]),
    ],
)
def test_a_mock_runs_calls_lie_in_the_likely_range(shell, preset, assignments):
    flags = [word for assignment in assignments for word in ("--set", assignment)]
    summary = shell.lines("train", preset, "--model", "mock", *flags)[-1]
    low, high = estimate_of(preset, *assignments, model="mock").calls
    assert low <= summary["llm_calls"] <= high


@pytest.mark.parametrize("preset", ["cartpole-ppo", "pistonball-search"])
def test_a_run_without_a_model_has_no_estimate(preset):
    assert estimate_of(preset) is None


def test_a_dearer_model_costs_more_for_the_same_calls():
    cheap, dear = (
        estimate_of("prompt-scored", model=name) for name in ("gpt-6-luna", "gpt-6.2-sol")
    )
    assert cheap.calls == dear.calls
    assert 0 < cheap.cost_usd[0] < dear.cost_usd[0] < dear.cost_usd[1]


def test_an_unknown_price_is_not_taken_for_none():
    likely = estimate_of("prompt-scored", model="unheard-of", base_url="https://example.invalid/v1")
    assert likely.cost_usd is None
    assert "No price is known" in " ".join(likely.notes)
