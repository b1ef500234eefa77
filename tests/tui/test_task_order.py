"""Textual starts tasks eagerly wherever Python can, which crashes a mode's first screen."""

import asyncio

from coachbox.cli.services import LocalServices
from coachbox.tui.app import CoachboxApp
from coachbox.tui.home.screen import HomeScreen


def test_the_app_opens_on_a_python_that_has_eager_tasks(tmp_path, monkeypatch):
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
