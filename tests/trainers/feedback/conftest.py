"""A rated run whose trainer the test plays by hand, and headless Chromium."""

import importlib.util
import os
import shutil

import pytest

from coachbox.configs import load_config
from coachbox.runlog import RunDirectory
from support.played_trainers import Breeder

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def _missing(why):
    (pytest.fail if os.environ.get("COACHBOX_TEST_EXTRAS_REQUIRED") else pytest.skip)(why)


@pytest.fixture(scope="session")
def new_breeder():
    """Make the run `r` in a folder. Its host's inbox and ledger are the real ones."""
    config = load_config("prompt-rated", ["model=mock"]).to_dict()
    return lambda folder: Breeder(RunDirectory.create(folder, "r", "evolution", config, {}))


@pytest.fixture
def breeder(new_breeder, tmp_path):
    return new_breeder(tmp_path / "runs")


@pytest.fixture(scope="session")
def needs_gradio():
    if not importlib.util.find_spec("gradio"):
        _missing("The gradio extra is not installed.")


@pytest.fixture(scope="module")
def chromium(needs_gradio):
    """For one module only, as Playwright keeps an event loop running, and `asyncio.run` minds."""
    program = shutil.which(os.environ.get("COACHBOX_TEST_CHROMIUM") or "chromium")
    if not program:
        _missing("No chromium on the PATH. COACHBOX_TEST_CHROMIUM may name another program.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


class Tab:
    def __init__(self, page):
        self.page, self.requested, self.errors = page, [], []
        page.set_default_timeout(180_000)
        page.on("request", lambda request: self.requested.append(request.url))
        page.on("pageerror", self.errors.append)

    def shows(self, text, where="#page"):
        self.page.wait_for_function(
            "([where, text]) => document.querySelector(where)?.innerText.includes(text)",
            arg=[where, text],
            polling=100,
        )

    def rate(self, query, key):
        """Press a key, once the item has been there for long enough to take one."""
        self.shows(query, "#card:not([hidden]) #query")
        self.page.wait_for_selector("#choices:not(.early)")
        self.page.keyboard.press(key)


@pytest.fixture
def tab(chromium):
    tab = Tab(chromium.new_page())
    yield tab
    tab.page.close()
    assert not tab.errors
