import runpy
from pathlib import Path

import pytest

from coachbox.envs import ExternalEnv
from coachbox.trainers.policies import episodes

_TOYS = runpy.run_path(str(Path(__file__).with_name("toys.py")))


@pytest.fixture
def toy(monkeypatch):
    """The settings of an environment in `toys.py`."""
    monkeypatch.setattr(
        episodes, "create_host_env", lambda env: _TOYS[env.env_id[:-3]](**env.env_kwargs)
    )
    return lambda name, **arguments: ExternalEnv(env_id=f"{name}-v0", env_kwargs=arguments)
