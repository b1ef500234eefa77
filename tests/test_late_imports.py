import subprocess
import sys


def test_no_package_that_can_do_without_jax_loads_it_for_its_public_names():
    packages = ("envs.duel", "llm", "trainers.evolution", "trainers.host", "trainers.policies")
    imports = ", ".join(f"coachbox.{package}" for package in packages)
    code = f"import sys, {imports}; print(*{{'jax', 'pettingzoo'}} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
