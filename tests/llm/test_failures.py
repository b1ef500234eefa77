"""What is tried again, what ends the work, and what each costs."""

import gzip
import socket
import time
from email.utils import formatdate

import pytest

from coachbox.llm import ModelError, PromptTooLongError, Request
from coachbox.llm.api.failures import failure_of

ASK = Request("Which way?", "actor")


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 429, "message": "Slow down", "headers": {"Retry-After": "0.01"}},
        {"status": 429, "message": "Too many tokens a minute", "headers": {"Retry-After": "nan"}},
        {"status": 500, "message": "The system failed. Contact support."},
        {"status": 502, "raw": b"<html>Bad gateway</html>"},
        {"status": 529, "raw": b""},
        {"status": 402, "message": "Insufficient credits", "headers": {"Retry-After": "0.01"}},
        {"status": 200, "message": "Upstream is down", "code": 502},
    ],
)
def test_a_passing_fault_is_retried_as_it_was_and_costs_nothing(chat_server, connect, fault):
    chat_server.script = [chat_server.Fault(**fault)] * 2
    client = connect()
    assert client.complete(ASK).text == "ok"
    assert chat_server.requests == [chat_server.requests[0]] * 3
    usage = client.tracker.usage
    assert (usage.llm_calls, usage.input_tokens) == (1, chat_server.input_tokens)


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ({"status": 429, "message": "No quota", "code": "insufficient_quota"}, "Add credit"),
        ({"status": 402, "message": "Pay"}, "Add credit"),
        ({"status": 400, "message": "Your credit balance is too low"}, "Add credit"),
        ({"status": 401, "message": "Who?"}, "api_key_env_var"),
        ({"status": 400, "raw": b'[{"error": {"message": "API key not valid"}}]'}, "400: API key"),
        ({"status": 404, "message": "No such model"}, r"No such model \(it has scripted\)"),
        ({"status": 429, "headers": {"Retry-After": "72000"}}, "1200 minutes"),
        ({"status": 400, "message": "Gone", "code": "model_decommissioned"}, "Check --model"),
        ({"status": 403, "message": "Not in your region"}, "api_key_env_var"),
        ({"status": 400, "message": "Over the context size"}, "OLLAMA_CONTEXT_LENGTH"),
        ({"status": 400, "message": "\x1b[31mOdd\nrequest"}, r"400: \[31mOdd request"),
        ({"status": 200, "raw": b"<html>Welcome</html>"}, "usually ends in /v1"),
        ({"status": 307, "headers": {"Location": "/v1/chat/completions"}}, "answered 307"),
    ],
)
def test_what_waiting_cannot_cure_is_sent_once_and_explained(chat_server, connect, fault, told):
    chat_server.reply = lambda body: chat_server.Fault(**fault)
    client = connect()
    with pytest.raises(ModelError, match=told) as caught:
        client.complete(ASK)
    assert chat_server.url in str(caught.value)
    assert len(str(caught.value).splitlines()) == 2
    assert (len(chat_server.requests), client.tracker.usage.llm_calls) == (1, 0)


@pytest.mark.parametrize(
    "error", [{"type": "exceed_context_size_error"}, {"code": "context_length_exceeded"}]
)
def test_an_overflow_is_known_in_either_spelling(chat_server, connect, error):
    chat_server.script = [chat_server.Fault(400, "Too much", **error)]
    with pytest.raises(PromptTooLongError):
        connect().complete(Request("?", "critic", schema={}))


def test_retries_run_out_and_warn_once(chat_server, connect, caplog):
    chat_server.reply = lambda body: chat_server.Fault(503, "Overloaded")
    with pytest.raises(ModelError, match="503: Overloaded"):
        connect(max_retries=3).complete(ASK)
    assert (len(chat_server.requests), caplog.text.count("Trying again")) == (4, 1)


@pytest.mark.parametrize("loss", ["dropped", "timed out", "half sent", "gateway"])
def test_a_lost_call_may_have_been_billed_so_its_worst_case_stands(chat_server, connect, loss):
    losses = {
        "dropped": chat_server.DROP,
        "timed out": chat_server.HANG,
        "half sent": chat_server.Fault(200, raw=b'{"choices": [{"mess'),
        "gateway": chat_server.Fault(504),
    }
    chat_server.script = [losses[loss]]
    client = connect(timeout=0.3 if loss == "timed out" else 300, max_retries=0)
    with pytest.raises(ModelError, match=r"llm_config\.timeout"):
        client.complete(ASK)
    usage = client.tracker.usage
    assert (usage.llm_calls, usage.estimated_calls, usage.output_tokens) == (1, 1, 4096)


def test_a_lost_call_is_tried_only_a_few_times(chat_server, connect):
    chat_server.reply = lambda body: chat_server.DROP
    with pytest.raises(ModelError, match="dropped the connection"):
        connect(max_retries=10).complete(ASK)
    assert len(chat_server.requests) == 3


def test_a_server_that_is_not_there_costs_nothing(connect):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        client = connect(base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1", name="none")
        with pytest.raises(ModelError, match="server is running") as caught:
            client.complete(ASK)
    assert (caught.value.had_answered, client.tracker.usage.llm_calls) == (False, 0)


def test_a_wait_is_read_in_each_of_its_forms():
    def wait(headers):
        return failure_of(429, "", headers).retry_after

    assert (wait({"retry-after": "7"}), wait({"retry-after-ms": "250"})) == (7, 0.25)
    assert wait({"retry-after": formatdate(time.time() + 10**6)}) == pytest.approx(10**6, rel=0.01)
    assert wait({"retry-after": "soon"}) is None


def test_a_servers_own_preset_finds_its_one_model(chat_server, connect):
    chat_server.models = ["nomic-embed-text", "qwen3:4b"]
    assert connect(name="ollama").complete(ASK).text == "ok"
    assert chat_server.requests[0]["model"] == "qwen3:4b"
    chat_server.models.append("gemma3")
    with pytest.raises(ModelError, match="several models: qwen3:4b, gemma3"):
        connect(name="ollama").complete(ASK)


@pytest.mark.parametrize("status", [200, 500])
@pytest.mark.parametrize("packed", [False, True])
def test_a_huge_reply_is_refused(chat_server, connect, status, packed):
    huge = b'{"choices": [{"message": {"content": "%s"}}]}' % (b"a" * 17 * 10**6)
    headers = {"Content-Encoding": "gzip"} if packed else {}
    raw = gzip.compress(huge, 1) if packed else huge
    chat_server.script = [chat_server.Fault(status, headers=headers, raw=raw)]
    client = connect()
    with pytest.raises(ModelError, match="more than the 16 MB"):
        client.complete(ASK)
    assert (len(chat_server.requests), client.tracker.usage.estimated_calls) == (1, 1)


def test_a_compressed_reply_is_read(chat_server, connect):
    raw = gzip.compress(b'{"choices": [{"message": {"content": "up"}, "finish_reason": "stop"}]}')
    chat_server.script = [chat_server.Fault(200, headers={"Content-Encoding": "gzip"}, raw=raw)]
    assert connect().complete(ASK).text == "up"


@pytest.mark.parametrize(
    ("status", "raw"),
    [
        (200, b'{"error": "Model is overloaded"}'),
        (404, b"404 page not found"),
        (200, b"<html>Down for maintenance</html>"),
        (200, b'{"object": "chat.completion"}'),
    ],
)
def test_a_stray_reply_is_an_outage_once_the_model_has_answered(chat_server, connect, status, raw):
    client, stray = connect(), chat_server.Fault(status, raw=raw)
    chat_server.script = [stray]
    with pytest.raises(ModelError):
        client.complete(ASK)
    client.complete(Request("Are you there?", "actor"))
    chat_server.script = [stray] * 2
    assert client.complete(ASK).text == "ok"
