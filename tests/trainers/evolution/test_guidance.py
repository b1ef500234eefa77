"""Only a whole rewrite becomes a child."""

import json

import pytest

from coachbox.trainers import evolution as api
from coachbox.trainers.evolution.population.guidance import Failure

PARENT = api.PromptGenome.from_text("Be helpful.")


@pytest.fixture
def llm(chat_server):
    with api.LocalLLMBackend("scripted", chat_server.url, retry_wait=0) as backend:
        yield backend


def rewrite(text):
    return json.dumps({"text": text})


def test_a_rewrite_that_its_server_broke_off_is_asked_for_again(chat_server, llm):
    chat_server.script = [chat_server.Completion(rewrite("Be"), "error"), rewrite("Be brief.")]
    assert api.guided_mutation(PARENT, llm).to_text() == "Be brief."


def test_a_rewrite_that_the_schema_has_cut_short_is_not_taken(chat_server, llm):
    def reply(body):
        bound = body["response_format"]["json_schema"]["schema"]["properties"]["text"]["maxLength"]
        return rewrite(("Be brief, and " * 500)[:bound])

    chat_server.reply = reply
    assert api.guided_mutation(PARENT, llm) == PARENT


@pytest.mark.parametrize(("text", "problem"), [("Be bri", "cut off"), ('{"text": "Be bri', None)])
def test_half_a_rewrite_from_a_backend_of_ones_own_is_not_taken(text, problem):
    class Own(api.LLMBackend):
        def respond(self, request):
            return api.LLMResponse(text, problem=problem)

    assert api.guided_mutation(PARENT, Own()) == PARENT


@pytest.mark.parametrize(("context", "child"), [(2000, "Be brief."), (10, "Be helpful.")])
def test_a_prompt_that_overflows_is_sent_with_fewer_failures(chat_server, llm, context, child):
    overflow = chat_server.Fault(400, "Over the context size")
    chat_server.reply = lambda body: (
        overflow if len(body["messages"][-1]["content"]) > context else rewrite("Be brief.")
    )
    failures = [Failure("Why?", "Well, " * 100, 0)] * 4
    assert api.guided_mutation(PARENT, llm, failures=failures).to_text() == child
    assert len(chat_server.requests) > 1
