"""What quitting waits for."""

import subprocess
import sys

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


def test_a_change_under_way_is_finished_and_a_reading_is_not():
    said = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True, timeout=60)
    assert said == "changed\n"
