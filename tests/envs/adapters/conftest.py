"""Optional libraries, and the small environments of `samples.py`."""

from pathlib import Path

import pytest

from coachbox.envs import ExternalEnv


@pytest.fixture
def sample():
    """The config of a factory in `samples.py`."""
    file = Path(__file__).with_name("samples.py")
    return lambda name, **settings: ExternalEnv(env_id=f"{file}:{name}", **settings)


@pytest.fixture
def jax_sample():
    """The config of a factory in `jax_samples.py`."""
    file = Path(__file__).with_name("jax_samples.py")
    return lambda name, **kwargs: ExternalEnv(env_id=f"{file}:{name}", env_kwargs=kwargs)
