"""A prompt that overflows the context, and a rewrite without its tags."""

import pytest

from coachbox.trainers import textgrad as api

pytestmark = pytest.mark.slow


def fitting(script, role, size):
    """Make a role's requests overflow past so many characters."""
    answer, overflow = script.answers[role], script.server.Fault(400, "Over the context size")

    def reply(text):
        return overflow if len(text) > size(text) else answer(text) if callable(answer) else answer

    script.answers[role] = reply


@pytest.fixture
def optimizer(settings):
    return api.PolicyOptimizer(llm_config=settings["llm_config"])


def step(optimizer, feedback):
    [variable] = optimizer.initialize_policies({"piston_0": "Old."}).values()
    optimizer.add_gradient(variable, feedback)
    return optimizer.optimize_step([variable])[0]


@pytest.mark.parametrize(
    ("paradigm", "role"),
    [("central_credit", "credit"), ("central_global", "evaluation"), ("independent", "evaluation")],
)
def test_a_critic_whose_prompt_overflows_is_shown_less(trains, script, paradigm, role):
    fitting(script, role, lambda _: len(script.asked(role)[0]) - 300)
    result = trains(paradigm=paradigm, trajectories_per_iteration=1, max_concurrency=1)
    assert set(result.texts) == {script.GOOD}
    assert "(...)" in script.asked(role)[1]


def test_a_context_that_holds_no_evidence_at_all_ends_the_run_with_the_cure(trains, script):
    fitting(script, "credit", lambda _: 100)
    assert "OLLAMA_CONTEXT_LENGTH" in trains(expect="failed").summary.reason


def test_an_optimizer_whose_prompt_overflows_is_shown_less_feedback(script, optimizer):
    fitting(script, "optimizer", lambda _: 10000)
    assert step(optimizer, "Rise sooner. " * 2000) == script.GOOD
    assert all("<VARIABLE> Old. </VARIABLE>" in text for text in script.asked("optimizer"))


def test_a_rewrite_too_long_to_compile_is_dropped(trains, script):
    fitting(script, "compiler", lambda text: 0 if script.GOOD in text else len(text))
    assert "the prompt was too long" in trains().team.versions[-1].remark


@pytest.mark.parametrize(("second", "outcome"), [("tagged", "New."), ("bare", "Old.")])
def test_a_rewrite_without_its_tags_is_asked_for_once_more(script, optimizer, second, outcome):
    script.server.script = ["New.", script.tagged("New.") if second == "tagged" else "New."]
    assert step(optimizer, "Do better.") == outcome
    _, again = script.server.requests
    assert again["messages"][-2] == {"role": "assistant", "content": "New."}


def test_a_rewrite_that_its_server_broke_off_is_not_adopted(script, optimizer):
    script.server.script = [script.server.Completion(script.tagged("Draft."), "error")]
    assert step(optimizer, "Do better.") == script.GOOD
