"""Only a model's final, whole answer is used, however a server words it."""

import json
from dataclasses import replace

import pytest

from coachbox.llm import LLMClient, ModelError, Reply, Request, get_llm_config

ASK = Request("Which way?", "actor")
FOR_JSON = Request("Which way?", "actor", schema={"type": "object"})


def test_a_request_becomes_messages_in_order(chat_server, connect):
    request = Request(
        "Third",
        "critic",
        "Be brief",
        (("First", "Second"),),
        (b"png",),
        temperature=0.5,
        max_tokens=9,
    )
    assert connect(extra_body={"seed": 1}).complete(request) == Reply("ok")
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,cG5n"}}
    assert chat_server.requests == [
        {
            "model": "scripted",
            "seed": 1,
            "temperature": 0.5,
            "max_tokens": 9,
            "messages": [
                {"role": "system", "content": "Be brief"},
                {"role": "user", "content": "First"},
                {"role": "assistant", "content": "Second"},
                {"role": "user", "content": [{"type": "text", "text": "Third"}, image]},
            ],
        }
    ]


@pytest.mark.parametrize(
    "content",
    [
        " up\n",
        "<think>down?</think>\n\nup",
        "down, or so it seems</think>up",
        "<think>I end with </think>, then down</think>up",
        "<thinking>down</thinking>up",
        "<thought>down</thought>up",
        "[THINK]down[/THINK]up",
        "<|channel|>analysis<|message|>down<|end|><|start|>assistant<|channel|>final<|message|>up",
        [{"type": "thinking", "thinking": "down"}, {"type": "text", "text": "up"}],
    ],
)
def test_reasoning_is_left_out(chat_server, connect, content):
    chat_server.script = [chat_server.Completion(content, reasoning_content="down")]
    assert connect().complete(ASK) == Reply("up")


@pytest.mark.parametrize(
    ("completion", "problem"),
    [
        ({"content": "up, unless", "finish": "length"}, "cut off"),
        (
            {
                "content": "up",
                "finish": None,
                "usage": {"prompt_tokens": 9, "completion_tokens": 4096},
            },
            "cut off",
        ),
        ({"content": "<think>up, or"}, "cut off while reasoning"),
        ({"content": None, "finish": "length", "reasoning": "up"}, "cut off while reasoning"),
        ({"content": None, "reasoning_content": "up"}, "all in its reasoning field"),
        ({"content": None, "finish": "tool_calls", "tool_calls": [{"id": "1"}]}, "a tool call"),
        ({"content": "Let me look", "tool_calls": [{"id": "1"}]}, "a tool call"),
        ({"content": "up", "finish": "content_filter: RECITATION"}, "refused"),
        ({"content": " \n"}, "empty"),
        ({"content": None, "refusal": "No"}, "refused"),
        ({"content": "up", "finish": "content_filter"}, "refused"),
    ],
)
def test_an_unusable_reply_is_returned_empty_and_metered(chat_server, connect, completion, problem):
    chat_server.script = [chat_server.Completion(**completion)]
    client = connect()
    assert client.complete(ASK) == Reply("", problem)
    assert client.tracker.usage.input_tokens == chat_server.input_tokens > 0


@pytest.mark.parametrize("finish", ["stop", "STOP", "eos", "end_turn", "stop_sequence", None])
def test_an_answer_is_finished_in_any_servers_word(chat_server, connect, finish):
    chat_server.script = [chat_server.Completion("up", finish)]
    assert connect().complete(ASK) == Reply("up")


@pytest.mark.parametrize("content", ["down, unl", None])
@pytest.mark.parametrize("finish", ["error", "insufficient_system_resource", "abort", "unheard_of"])
def test_a_reply_that_its_server_broke_off_is_paid_for_and_asked_again(
    chat_server, connect, finish, content
):
    broken = chat_server.Completion(content, finish)
    chat_server.script = [broken] * 3
    client = connect(max_retries=1)
    with pytest.raises(ModelError, match=finish):
        client.complete(ASK)
    assert [client.complete(ASK), client.complete(ASK)] == [Reply("ok"), Reply("ok", None, True)]
    usage = client.tracker.usage
    assert (usage.llm_calls, usage.input_tokens) == (4, chat_server.input_tokens)


@pytest.mark.parametrize(
    "payload",
    [
        {"choices": []},
        {"choices": None},
        {"choices": [{}], "usage": "none"},
        {"choices": [{"message": {"content": "down"}, "error": {"code": 502}}]},
        {"choices": [{"message": {"content": "down"}}], "error": {"message": "Upstream died"}},
    ],
)
def test_a_success_that_holds_no_finished_choice_is_asked_again(chat_server, connect, payload):
    chat_server.script = [chat_server.Fault(200, raw=json.dumps(payload).encode())]
    assert connect().complete(ASK) == Reply("ok")


@pytest.mark.parametrize(
    ("message", "told"),
    [({"reasoning_content": "up"}, "reasoning parser"), ({"tool_calls": [{}]}, "tool parser")],
)
def test_an_answer_in_the_wrong_place_is_not_blamed_on_the_limit(
    chat_server, connect, caplog, message, told
):
    chat_server.script = [chat_server.Completion(None, **message)]
    connect().complete(ASK)
    assert (told in caplog.text, "max_" in caplog.text) == (True, False)


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 400, "message": "Flagged", "code": "content_filter"},
        {
            "status": 403,
            "message": "This model requires moderation. Your input was flagged",
            "metadata": {"reasons": ["violence"], "flagged_input": "insufficient funds"},
        },
    ],
)
def test_a_prompt_that_a_filter_turns_away_is_one_unusable_reply(chat_server, connect, fault):
    chat_server.script = [chat_server.Fault(**fault)]
    client = connect()
    assert client.complete(FOR_JSON) == Reply("", "refused")
    assert (len(chat_server.requests), client.tracker.usage.llm_calls) == (1, 0)


@pytest.mark.parametrize(
    "content",
    [
        '{"go": [1]}',
        '```json\n{"go": [1]}\n```',
        'Here it is: {"go": [1]} Good luck!',
        '<think>{"go": [0]}</think>{"go": [1]}',
        '```json\n{"go": [0]}\n```\nWait, that is backwards: {"go": [1]}',
        'It is in [-20, -15], so not {"go": [0]}. Final: {"go": [1]} (as dx is in [-20, -15))',
        'Not\n```\n{"go": [0]}\n```\nbut\n```JSON\n{"go": [1]}\n```',
    ],
)
def test_json_comes_back_bare(chat_server, connect, content):
    chat_server.script = [content]
    assert connect().complete(FOR_JSON) == Reply('{"go": [1]}')


@pytest.mark.parametrize(
    "content", ["up", '{"go": [0]} No: {"all": {"go": [1]}, ', '{"go": [1], ', '{"go": [1], oops}']
)
def test_no_part_of_broken_json_passes_for_the_whole(chat_server, connect, content):
    chat_server.script = [content]
    assert connect().complete(FOR_JSON) == Reply("", "not JSON")


def test_half_a_surrogate_pair_breaks_nothing(chat_server, connect):
    chat_server.script = ["up \ud83d"]
    assert connect().complete(Request("\udc80", "actor")).text == "up ?"


def test_the_mock_says_what_it_is_told_and_costs_nothing():
    client = LLMClient(get_llm_config("mock"))
    for text in ("<think>as is", "other"):
        assert client.complete(Request("?", "actor", mock_reply=text)) == Reply(text)
    stats = client.tracker.get_stats()
    assert (stats["llm_calls"], stats["estimated_calls"], stats["cost_usd"]) == (2, 2, 0)


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 500, "message": "Failed to parse input at pos 22: invalid api key"},
        {
            "status": 400,
            "message": "Generated JSON does not match the schema",
            "code": "json_validate_failed",
            "failed_generation": "Your credit balance is over the context length",
        },
    ],
)
def test_a_reply_that_the_server_cannot_parse_is_unusable_and_not_tried_again(
    chat_server, connect, fault
):
    chat_server.script = [chat_server.Fault(**fault), "{}"]
    client = connect()
    assert client.complete(FOR_JSON) == Reply("", "garbled")
    assert (len(chat_server.requests), client.tracker.usage.estimated_calls) == (1, 1)
    client.complete(replace(FOR_JSON, prompt="And now?"))
    assert chat_server.requests[1]["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize("message", [{"reasoning_content": "up"}, {"tool_calls": [{}]}, {}])
def test_a_reply_with_no_answer_in_it_is_not_remembered(chat_server, connect, message):
    chat_server.script = [chat_server.Completion(None, **message)]
    client = connect()
    assert client.complete(ASK).problem
    assert client.complete(ASK) == Reply("ok")
