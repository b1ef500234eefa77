"""What the adapters of host environments share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from coachbox.envs.core.host_env import HostEnv
from coachbox.envs.core.spec import Observations


class Steps(NamedTuple):
    """What came of a step in each of several environments."""

    observations: Observations  # [env, agent, ...]
    rewards: Sequence[Any]
    terminated: Sequence[bool]
    truncated: Sequence[bool]
    success: Sequence[bool]


class AdaptedEnv(HostEnv):
    """A host environment around another."""

    def restart(self, seed: int) -> Observations:
        """`reset`, except that it may draw on from the last seed, where seeding is slow."""
        return self.reset(seed)

    def attribute(self, name: str) -> Any:
        """An attribute of the library's own environment, or None."""
        return None

    def _succeeded(self, info: Mapping[str, Any]) -> bool:
        """Read success from an info. Many environments tell that they have a goal only late."""
        success = info.get("is_success", info.get("success"))
        if success is not None and not self.spec.has_goal:
            self.spec = replace(self.spec, has_goal=True)
        return bool(success)
