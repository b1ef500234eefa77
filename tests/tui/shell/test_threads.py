"""The app's threads and tasks."""

import asyncio
import subprocess
import sys

import pytest

from coachbox.cli.services import LocalServices
from coachbox.tui.app import CoachboxApp
from coachbox.tui.home.screen import HomeScreen

SCRIPT = """
import asyncio, threading
from coachbox.tui.shell.threads import DaemonExecutor, to_the_end

def change():
    threading.main_thread().join()
    print("changed")

async def quit_at_once():
    asyncio.get_running_loop().set_default_executor(DaemonExecutor())
    reading = asyncio.create_task(asyncio.to_thread(threading.Event().wait))
    changing = asyncio.create_task(to_the_end(change))
    await asyncio.sleep(0)

asyncio.run(quit_at_once())
"""


@pytest.mark.slow
def test_a_change_under_way_is_finished_and_a_reading_is_not():
    said = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True, timeout=60)
    assert said == "changed\n"


def test_the_app_opens_on_a_python_that_has_eager_tasks(tmp_path, monkeypatch):
    """Textual starts tasks eagerly wherever Python can, which crashes a mode's first screen."""
    if not hasattr(asyncio, "eager_task_factory"):

        def stand_in(loop, coroutine, **options):
            return asyncio.Task(coroutine, loop=loop, **options)

        monkeypatch.setattr(asyncio, "eager_task_factory", stand_in, raising=False)
    seen = []

    async def look(pilot):
        seen.append((type(pilot.app.screen), asyncio.get_running_loop().get_task_factory()))
        pilot.app.exit()

    app = CoachboxApp(None, LocalServices(), runs_dir=tmp_path)
    asyncio.run(app.run_async(headless=True, auto_pilot=look))
    assert seen == [(HomeScreen, None)]
