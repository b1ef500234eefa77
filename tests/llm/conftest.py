from contextlib import ExitStack

import pytest

from coachbox.llm import LLMClient, LLMConfig


@pytest.fixture(autouse=True)
def _no_model_has_answered(monkeypatch):
    """An earlier test's server may have had this one's port."""
    monkeypatch.setattr("coachbox.llm.client._answered", set())


@pytest.fixture
def connect(chat_server):
    """Make clients of `chat_server`, which don't wait between attempts."""
    with ExitStack() as opened:

        def client(account=None, **settings):
            usual = {"name": "scripted", "base_url": chat_server.url, "retry_wait": 0}
            return opened.enter_context(LLMClient(LLMConfig(**usual | settings), account))

        yield client
