import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]


def test_every_package_goes_into_the_wheel():
    found = {
        ".".join(("coachbox", *file.parent.relative_to(ROOT).parts))
        for folder in SETUP["package-dir"].values()
        for file in (ROOT / folder).rglob("*.py")
    }
    assert found == set(SETUP["packages"])


@pytest.mark.slow
def test_a_users_own_folders_keep_their_names(tmp_path):
    for name in ("envs", "configs"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("MINE = True")
    code = "import coachbox.envs, coachbox.configs, envs, configs; print(envs.MINE, configs.MINE)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True True\n"
