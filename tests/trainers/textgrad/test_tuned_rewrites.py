"""The model writes the structure, and episodes tune the numbers."""

import re

import pytest

pytestmark = pytest.mark.slow

ROUGH = "if angle + 0.01 * angular_velocity > 0.03 then right\notherwise left"


@pytest.fixture
def settings(settings):
    kept = {
        key: value for key, value in settings.items() if key not in ("num_pistons", "max_cycles")
    }
    return kept | {
        "env_id": "cartpole",
        "max_steps": 200,
        "tune_steps": 400_000,
        "evidence_episodes": 12,
    }


@pytest.fixture
def script(script):
    script.answers["evaluation"] = script.answers["credit"]  # For one agent.
    return script


@pytest.mark.parametrize("paradigm", ["central_credit", "central_global", "independent"])
def test_a_rewrite_in_rules_is_tuned_rounded_and_costs_no_compiling(trains, script, paradigm):
    script.answers["optimizer"] = script.tagged(ROUGH)
    result = trains(paradigm=paradigm)
    assert not script.asked("compiler")
    assert script.server.calls <= 3
    version = result.team.versions[-1]
    assert version.verdict.kept
    assert result.summary.score == 200
    weight = re.fullmatch(
        r"if angle \+ (0\.\d\d?\d?) \* angular_velocity > \S+ then right", version.rules[0]
    )[1]
    assert float(weight) > 0.02
    assert f"plus {weight} times the pole's angular velocity" in version.text
    assert "0.01 * angular_velocity > 0.03" in version.remark


def test_the_critic_reads_what_tuning_found_and_what_separates_the_episodes(trains, script):
    script.answers["optimizer"] = script.tagged("if angle > 0.05 then right\notherwise left")
    trains(num_iterations=2)
    prompt = script.asked("evaluation")[-1]
    assert re.search(
        r"Tuning its numbers took the return from \S+ to \S+ It was written as", prompt
    )
    assert re.search(r"worst and in the best episodes:\n1\. if angle > .* \(\d+%, \d+%\)", prompt)
    assert re.search(
        r"the \d worst and the \d best episodes:\n- .* in the worst, .* in the best", prompt
    )


def test_a_run_ends_when_no_rewrite_is_kept_any_more(trains, script):
    script.answers["optimizer"] = script.tagged("otherwise left")
    result = trains(num_iterations=20, starting_policy="if angle > 0 then right\notherwise left")
    assert result.summary.steps == 3
    assert result.summary.baseline_score > 25
    assert "Nothing has been kept for 3 iterations" in result.log
