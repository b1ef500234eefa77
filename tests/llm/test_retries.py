"""Waiting out a server's outage."""

import json
from contextlib import contextmanager

import pytest

from coachbox.llm import Budget, LLMConfig, MemoryAccount, ModelError, Request

ASK = Request("Which way?", "actor")
PRICED = {"input_price_per_million": 1, "output_price_per_million": 1}


class StoppedError(Exception):
    pass


class Watched(MemoryAccount):
    """Calls `on_wait` at each check that is made while it shows a wait."""

    def __init__(self, on_wait=lambda: None, budget=None):
        super().__init__(budget)
        self.on_wait, self.shown, self.showing = on_wait, [], []

    @contextmanager
    def waiting_for_server(self, detail):
        self.shown.append(detail)
        self.showing.append(detail)
        try:
            yield
        finally:
            self.showing.pop()

    def check(self):
        if self.showing:
            self.on_wait()


def stop():
    raise StoppedError


@pytest.fixture
def answered(connect):
    """Make clients whose model has answered once."""

    def client(account=None, **settings):
        made = connect(account, **settings)
        made.complete(Request("Are you there?", "actor"))
        return made

    return client


def test_the_limit_is_twelve_hours_and_may_be_written_as_a_time():
    assert LLMConfig(name="mock").max_outage == 12 * 3600
    assert LLMConfig(name="mock", max_outage="45m").max_outage == 2700


def test_an_outage_outlasts_max_retries_and_is_shown_until_it_ends(chat_server, answered):
    account = Watched()
    client = answered(account, max_retries=2)
    chat_server.script = [chat_server.Fault(503, "Overloaded")] * 8
    assert client.complete(ASK).text == "ok"
    assert (account.shown, account.showing) == (
        ["for scripted, which answered 503: Overloaded"],
        [],
    )


def test_a_hiccup_is_not_shown(chat_server, answered):
    client = answered(account := Watched())
    chat_server.script = [chat_server.Fault(503)]
    assert (client.complete(ASK).text, account.shown) == ("ok", [])


def test_a_busy_server_is_waited_for_from_the_first_call_on(chat_server, connect):
    chat_server.script = [chat_server.Fault(503, "Loading the model")] * 8
    assert connect().complete(ASK).text == "ok"


def test_a_first_call_that_always_breaks_the_server_is_not_an_outage(chat_server, connect):
    chat_server.reply = lambda body: chat_server.Fault(500, "Bad chat template")
    with pytest.raises(ModelError, match="Bad chat template"):
        connect().complete(ASK)
    assert len(chat_server.requests) == 7


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 429, "headers": {"Retry-After": "7200"}},
        {"status": 402, "headers": {"Retry-After": "7200"}},
        {
            "status": 429,
            "raw": json.dumps([{"error": {"details": [{"retryDelay": "7200s"}]}}]).encode(),
        },
        {"status": 429, "message": "Over the quota. Please retry in 7200.5s."},
    ],
)
def test_a_long_wait_that_is_asked_for_is_kept_and_can_be_stopped(chat_server, connect, fault):
    chat_server.script = [chat_server.Fault(**fault)]
    checks = iter(range(10))
    account = Watched(lambda: next(checks, None) is None and stop())
    with pytest.raises(StoppedError):
        connect(account).complete(ASK)
    assert (len(chat_server.requests), account.showing) == (1, [])


def test_waiting_ends_at_the_limit(chat_server, answered):
    client = answered(max_outage=0.1)
    chat_server.reply = lambda body: chat_server.Fault(503)
    with pytest.raises(ModelError, match="max_outage") as caught:
        client.complete(ASK)
    assert caught.value.had_answered


def test_nothing_is_paid_for_again_while_the_server_lists_no_models(chat_server, answered):
    def come_back():
        if chat_server.models is None:
            assert len(chat_server.requests) == 2
            chat_server.models = ["scripted"]

    client = answered(Watched(come_back), **PRICED)
    chat_server.script, chat_server.models = [chat_server.DROP] * 2, None
    assert client.complete(ASK).text == "ok"


def test_the_servers_one_model_is_waited_for_too(chat_server, answered, connect):
    answered(name="ollama")
    chat_server.models = None
    account = Watched(lambda: setattr(chat_server, "models", ["scripted"]))
    assert connect(account, name="ollama").complete(ASK).text == "ok"
    assert account.shown


def test_twelve_hours_of_lost_calls_are_paid_for_only_a_few_times(
    chat_server, answered, monkeypatch
):
    class Clock:
        """Ten minutes pass at each check between attempts."""

        now = 0.0

        def monotonic(self):
            return self.now

        def tick(self):
            self.now += 0 if client._in_flight else 600

    clock = Clock()
    monkeypatch.setattr("coachbox.llm.retries.time", clock)
    client = answered(Watched(clock.tick), retry_wait=20, **PRICED)
    chat_server.reply = lambda body: chat_server.Fault(504)
    with pytest.raises(ModelError, match="max_outage"):
        client.map(client.complete, [Request(str(n), "actor") for n in range(50)])
    assert clock.now >= 12 * 3600
    assert len(chat_server.requests) <= 1 + 8 + 14 + 8


def test_lost_calls_leave_half_of_the_budget(chat_server, answered):
    client = answered(account := Watched(budget=Budget(usd=0.05)), **PRICED)
    chat_server.reply = lambda body: chat_server.Fault(504)
    with pytest.raises(ModelError, match="half of the cap"):
        client.complete(ASK)
    assert 0.025 < account.total.cost_usd < 0.035
