import runpy
from pathlib import Path

import pytest

Desktop = runpy.run_path(str(Path(__file__).parents[1] / "faults/desktop.py"))["Desktop"]


@pytest.fixture
def desktop(capfd):
    with Desktop(capfd) as desktop:
        yield desktop
