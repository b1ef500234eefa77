"""Many calls at once, and calling them off."""

import threading

import pytest

from coachbox.llm import MemoryAccount, ModelError, Request
from coachbox.trainers.host import Stopped


class Steered(MemoryAccount):
    """Runs `errand` at each check on the thread that made it, as a host does."""

    def __init__(self, errand):
        super().__init__()
        self.errand, self.thread = errand, threading.current_thread()

    def check(self):
        if threading.current_thread() is self.thread:
            self.errand()


def stop_when(condition):
    def errand():
        if condition():
            raise Stopped("asked")

    return Steered(errand)


def ask_each(client, count):
    return client.map(lambda n: client.complete(Request(str(n), "actor")).text, range(count))


def test_calls_fill_their_limit_and_results_keep_their_order(chat_server, connect):
    together = threading.Barrier(3, timeout=120)
    chat_server.reply = lambda body: (together.wait(), body["messages"][0]["content"])[1]
    client = connect(max_concurrency=3)

    def four(start):
        return client.map(
            lambda n: client.complete(Request(str(n), "a")).text, range(start, start + 4)
        )

    texts = [text for group in client.map(four, [0, 4, 8]) for text in group]
    assert (texts, chat_server.most_at_once) == (list(map(str, range(12))), 3)


def test_a_stop_drops_the_queue_and_keeps_the_replies_that_land(chat_server, connect):
    stopping = threading.Event()

    def errand():
        if chat_server.busy == 2:
            stopping.set()
            raise Stopped("asked")

    chat_server.reply, chat_server.delay = lambda body: str(stopping.wait(120)), 0.3
    account = Steered(errand)
    client = connect(account, max_concurrency=2)
    with pytest.raises(Stopped):
        ask_each(client, 50)
    assert (account.total.llm_calls, account.total.estimated_calls) == (2, 0)
    assert client.complete(Request("1", "actor")).remembered


@pytest.mark.slow
def test_a_stop_does_not_wait_for_a_server_that_hangs(chat_server, connect):
    chat_server.reply = lambda body: chat_server.HANG
    account = stop_when(lambda: chat_server.busy == 2)
    with pytest.raises(Stopped):
        ask_each(connect(account, max_concurrency=2, timeout=10**6), 50)
    assert (account.total.estimated_calls, len(chat_server.requests)) == (2, 2)


def test_a_stop_ends_the_wait_that_a_server_asked_for(chat_server, connect, caplog):
    chat_server.script = [chat_server.Fault(429, headers={"Retry-After": "599"})]
    client = connect(stop_when(lambda: "Trying again" in caplog.text))
    with pytest.raises(Stopped):
        client.complete(Request("?", "actor"))
    assert len(chat_server.requests) == 1


def test_the_first_failure_calls_off_the_rest(chat_server, connect):
    chat_server.reply = lambda body: chat_server.Fault(402, "Pay")
    with pytest.raises(ModelError, match="Pay"):
        ask_each(connect(max_concurrency=4), 50)
    assert len(chat_server.requests) <= 4


def test_an_edit_may_call_the_model_in_the_middle_of_a_call(chat_server, connect):
    edits, edited = [], threading.Event()

    def errand():
        if chat_server.busy and not edited.is_set():
            edited.set()
            edits.append(client.complete(Request("Edit", "compiler")).text)

    chat_server.reply = lambda body: str(edited.wait(120))
    client = connect(Steered(errand), max_concurrency=1)
    assert (client.complete(Request("?", "actor")).text, edits) == ("True", ["True"])
