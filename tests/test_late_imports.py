import subprocess
import sys

import pytest


@pytest.mark.slow
def test_no_package_that_can_do_without_jax_loads_it_for_its_public_names():
    packages = ("envs.duel", "llm", "trainers.evolution", "trainers.host", "trainers.policies")
    imports = ", ".join(f"coachbox.{package}" for package in packages)
    code = f"import sys, {imports}; print(*{{'jax', 'pettingzoo'}} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


@pytest.mark.slow
def test_textgrad_loads_litellm_only_once_a_users_own_engine_calls_it(tmp_path):
    (tmp_path / "litellm.py").write_text("print('loaded')\ndef completion(model): return model")
    code = (
        "import coachbox.trainers.textgrad.graph; print('ready')\n"
        "from textgrad.engine_experimental.litellm import completion; print(completion(model='m'))"
    )
    said = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert said.split() == ["ready", "loaded", "m"]
