"""A client adapts to what a server refuses, once."""

import json
from urllib.parse import urlsplit

import pytest

from coachbox.llm import PromptTooLongError, Reply, Request

SCHEMA = {
    "type": "object",
    "properties": {"pattern": {"type": "array", "maxItems": 3, "items": {"type": "string"}}},
}


def ask_twice(client, **fields):
    return [client.complete(Request(prompt, "actor", **fields)).text for prompt in "AB"]


def test_a_reasoning_model_gets_the_parameters_that_it_takes(chat_server, connect):
    def reply(body):
        if "max_tokens" in body:
            advice = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            return chat_server.Fault(400, advice)
        if "temperature" in body:
            return chat_server.Fault(400, "Unsupported value: 'temperature' does not support 0.")
        return "up"

    chat_server.reply = reply
    client = connect()
    assert ask_twice(client, max_tokens=5) == ["up", "up"]
    assert (len(chat_server.requests), client.tracker.usage.llm_calls) == (4, 2)
    assert chat_server.requests[-1]["max_completion_tokens"] == 4096


def test_a_short_limit_starves_a_model_that_reasons_only_once(chat_server, connect):
    starved = chat_server.Completion("<think>Let me", finish="length")
    chat_server.reply = lambda body: starved if body["max_tokens"] < 100 else "<think>.</think>up"
    client = connect()
    assert ask_twice(client, max_tokens=5) == ["up", "up"]
    assert [body["max_tokens"] for body in chat_server.requests] == [5, 4096, 4096]
    assert client.tracker.usage.output_tokens == chat_server.output_tokens


def test_a_model_that_only_rambles_keeps_its_short_limit(chat_server, connect):
    chat_server.reply = lambda body: chat_server.Completion("Well, I", finish="length")
    assert ask_twice(connect(), max_tokens=5) == ["", ""]
    assert [body["max_tokens"] for body in chat_server.requests] == [5, 5]


@pytest.mark.parametrize(
    ("refused", "status", "message", "refusals"),
    [
        ("maxItems", 400, "'maxItems' is not permitted in this schema", 1),
        ("maxItems", 500, "JSON schema conversion failed", 1),
        ("json_schema", 400, "This response_format type is unavailable now", 2),
        ("json_", 422, "Extra inputs are not permitted", 3),
    ],
)
def test_a_schema_is_loosened_until_it_is_taken(
    chat_server, connect, caplog, refused, status, message, refusals
):
    def reply(body):
        objects = refused in json.dumps(body.get("response_format"))
        return chat_server.Fault(status, message) if objects else "{}"

    chat_server.reply = reply
    assert ask_twice(connect(), schema=SCHEMA) == ["{}", "{}"]
    assert len(chat_server.requests) == refusals + 2
    assert chat_server.requests[0]["response_format"]["json_schema"]["schema"] == SCHEMA
    assert (
        "pattern"
        in chat_server.requests[1]["response_format"]["json_schema"]["schema"]["properties"]
    )
    assert json.dumps(SCHEMA) in chat_server.requests[-1]["messages"][0]["content"]
    assert caplog.text.count("can't enforce") == 1


def test_a_server_that_ignores_a_schema_is_then_told_it_in_words(chat_server, connect):
    chat_server.reply = lambda body: "{}" if "schema" in str(body["messages"]) else "Gladly!"
    assert ask_twice(connect(), schema=SCHEMA) == ["", "{}"]


def test_a_model_without_a_system_role_or_eyes_gets_one_text(chat_server, connect):
    def reply(body):
        if "image_url" in str(body):
            return chat_server.Fault(500, "image input is not supported")
        if body["messages"][0]["role"] == "system":
            return chat_server.Fault(400, "System role not supported")
        return body["messages"][0]["content"]

    chat_server.reply = reply
    assert ask_twice(connect(), system="Rules", images=(b"png",)) == ["Rules\n\nA", "Rules\n\nB"]
    assert len(chat_server.requests) == 4


@pytest.mark.parametrize(
    ("message", "limits"),
    [
        ("max_tokens is too large: 4096.", [4096, 2048, 2048]),
        ("The maximum context length is 4000, with 4096 in the completion", [4096, 2048] * 2),
    ],
)
def test_too_high_a_limit_is_lowered_and_for_good_unless_the_prompt_is_why(
    chat_server, connect, message, limits
):
    fault = chat_server.Fault(400, message)
    chat_server.reply = lambda body: fault if body["max_tokens"] > 3000 else "up"
    assert ask_twice(connect()) == ["up", "up"]
    assert [body["max_tokens"] for body in chat_server.requests] == limits


def test_a_prompt_that_was_silently_cut_is_paid_for_and_not_trusted(chat_server, connect):
    usage = {"prompt_tokens": 2048, "completion_tokens": 1}
    chat_server.reply = lambda body: chat_server.Completion("up", usage=usage)
    client = connect()
    assert client.complete(Request("word " * 2000, "critic")) == Reply("up")
    for _ in range(2):
        with pytest.raises(PromptTooLongError, match="to 2,048"):
            client.complete(Request("word " * 5000, "critic"))
    assert client.tracker.usage.input_tokens == chat_server.input_tokens


RAN_OUT = "The output limit was reached before the end. Try again with higher max_tokens."


@pytest.mark.parametrize(
    ("message", "least", "limits", "paid"),
    [
        (RAN_OUT, 1000, [300, 4096, 4096], 3),
        (RAN_OUT, 5000, [300, 4096, 8192, 8192], 4),
        ("Invalid max_tokens: below minimum value, which is 512", 512, [300, 4096, 4096], 2),
        ("max_tokens must be greater than the thinking budget", 5000, [300, 4096, 8192, 8192], 2),
    ],
)
def test_too_low_a_limit_is_raised_for_good(chat_server, connect, message, least, limits, paid):
    fault = chat_server.Fault(400, message)
    chat_server.reply = lambda body: fault if body["max_tokens"] < least else "up"
    client = connect()
    assert ask_twice(client, max_tokens=300) == ["up", "up"]
    assert [body["max_tokens"] for body in chat_server.requests] == limits
    assert client.tracker.usage.llm_calls == paid


def test_a_model_that_runs_out_of_any_limit_gives_one_unusable_reply(chat_server, connect):
    chat_server.reply = lambda body: chat_server.Fault(400, RAN_OUT)
    assert connect().complete(Request("?", "actor")) == Reply("", "cut off")
    assert [body["max_tokens"] for body in chat_server.requests] == [4096, 8192, 16384, 32768]


@pytest.mark.parametrize("status", [413, 429])
def test_an_allowance_of_tokens_a_minute_is_learnt_once(chat_server, connect, status):
    def reply(body):
        asked = body["max_tokens"] + len(body["messages"][0]["content"]) // 4
        words = f"Request too large for m on tokens per minute (TPM): Limit 8000, Requested {asked}"
        return chat_server.Fault(status, words) if asked > 8000 else "up"

    chat_server.reply = reply
    client = connect(max_tokens=16384)
    for prompt in ("A", "B" * 15000, "C"):
        assert client.complete(Request(prompt, "actor")).text == "up"
    assert [body["max_tokens"] > 7000 for body in chat_server.requests] == [True, True, False, True]
    with pytest.raises(PromptTooLongError, match="tokens a minute"):
        client.complete(Request("D" * 40000, "actor"))


def test_a_reply_that_fills_the_context_is_not_taken_for_a_long_one(chat_server, connect, caplog):
    usage = {"prompt_tokens": 4000, "completion_tokens": 96}
    chat_server.script = [chat_server.Completion("Well, I", "length", usage)]
    with pytest.raises(PromptTooLongError, match="OLLAMA_CONTEXT_LENGTH"):
        connect().complete(Request("word " * 4000, "critic"))
    assert "OLLAMA_CONTEXT_LENGTH" in caplog.text


def test_ollama_is_caught_cutting_a_prompt_that_is_only_just_too_long(
    chat_server, connect, monkeypatch
):
    usage = {"prompt_tokens": 4096, "completion_tokens": 1}
    chat_server.reply = lambda body: chat_server.Completion("up", usage=usage)
    request = Request("word " * 4200, "critic")
    assert connect().complete(request) == Reply("up")
    monkeypatch.setattr("coachbox.llm.attempt._OLLAMA_PORT", urlsplit(chat_server.url).port)
    with pytest.raises(PromptTooLongError, match="OLLAMA_CONTEXT_LENGTH"):
        connect().complete(request)
