from pathlib import Path

import pytest

from coachbox.envs import ExternalEnv

TOYS = Path(__file__).parents[1] / "support/toys.py"


@pytest.fixture
def toy():
    """The settings of an environment in `toys.py`."""
    return lambda name, **arguments: ExternalEnv(env_id=f"{TOYS}:{name}", env_kwargs=arguments)
