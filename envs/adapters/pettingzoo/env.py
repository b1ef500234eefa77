"""Finding PettingZoo environments, and choosing between acting at once and taking turns."""

import re
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import pettingzoo
from pettingzoo.utils.conversions import aec_to_parallel, aec_to_parallel_wrapper

from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters.failures import UnsupportedError, unknown_id
from coachbox.envs.adapters.pettingzoo.last_rewards import LastRewards
from coachbox.envs.adapters.pettingzoo.parallel import ParallelAgents
from coachbox.envs.adapters.pettingzoo.turns import TurnTaking
from coachbox.envs.adapters.text import ParallelText, TurnTakingText, is_text
from coachbox.envs.core.host_env import HostEnv
from coachbox.envs.extras import install_advice


def make(config: ExternalEnv) -> Any:
    """Make a registered environment. The id is only looked up, so it can't import other code."""
    name = re.sub(r"_v(\d+)$", r"-v\1", config.name)
    if name.startswith("mpe/"):
        if not find_spec("mpe2"):
            raise UnsupportedError(f"needs mpe2. {install_advice('mpe2')}")
        import_module("mpe2")  # It registers its ids.
    known = {**pettingzoo.aec_registry, **pettingzoo.parallel_registry}
    if name not in known:
        advice = "Its ids are like classic/connect_four-v3."
        raise unknown_id("PettingZoo", config.name, known, advice)
    kind = "aec" if name in pettingzoo.aec_registry else "parallel"
    try:
        return pettingzoo.make(kind, name, **config.env_kwargs)
    except Exception as error:
        if not isinstance(missing := error.__cause__, ImportError):
            raise
        raise UnsupportedError(
            f"needs {missing.name}. Run pip install 'pettingzoo[{known[name].namespace}]'."
        ) from error


def adapt(env: Any) -> HostEnv:
    """Adapt either kind of PettingZoo environment. Agents act at once wherever it allows that."""
    env = at_once_if_possible(env)
    at_once, names = isinstance(env, pettingzoo.ParallelEnv), getattr(env, "possible_agents", ())
    if names and all(is_text(env.observation_space(one), env.action_space(one)) for one in names):
        return ParallelText(env) if at_once else TurnTakingText(env)
    return ParallelAgents(env) if at_once else TurnTaking(env)


def at_once_if_possible(env: Any) -> Any:
    """A `ParallelEnv` if the environment can be one. Either way its `rewards` are complete."""
    if isinstance(env, pettingzoo.AECEnv) and getattr(env, "metadata", {}).get("is_parallelizable"):
        env = aec_to_parallel(env)
    if isinstance(env, aec_to_parallel_wrapper):
        env.aec_env = _with_all_rewards(env.aec_env)
        # It would build every observation twice, and throw the first away.
        env.aec_env.last = partial(env.aec_env.last, observe=False)
    elif isinstance(env, pettingzoo.AECEnv):
        env = _with_all_rewards(env)
    return env


def _with_all_rewards(env: Any) -> Any:
    """Wrap in `LastRewards`, except PettingZoo's own environments, which always fill `rewards`."""
    return env if type(env.unwrapped).__module__.startswith("pettingzoo.") else LastRewards(env)
