"""Which device holds what: every learner has the whole agent, and a share of the environments.

Only the data is placed. XLA derives the rest, so the loss is written once, as if for one device,
and its means are over the whole minibatch.
"""

from functools import partial
from typing import Any

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.trainers.devices import devices_by_id
from coachbox.trainers.ppo.rollouts.experience import Experience
from coachbox.trainers.ppo.state import TrainState

_AXIS = "envs"


class Placement:
    """The devices of a run, once JAX has started."""

    def __init__(self, config: PPOConfig) -> None:
        learners = devices_by_id(config.learner_device_ids)
        actors = devices_by_id(config.actor_device_ids) if config.actor_device_ids else learners[:1]
        self.actors = [device for device in actors for _ in range(config.num_actor_threads)]
        """The device of each of this process's actors."""
        everywhere = _in_every_process(learners) if config.num_processes > 1 else learners
        self.shards = len(everywhere)
        self._mesh = Mesh(np.array(everywhere), (_AXIS,), axis_types=(AxisType.Auto,))

    def spread(self, state: TrainState) -> TrainState:
        """Put the state on the learner devices. Every process must pass the same state."""
        state = jax.device_get(state).replace(shards=self.shards)
        placed: TrainState = jax.tree.map(
            lambda leaf, where: jax.make_array_from_callback(
                np.shape(leaf), where, np.asarray(leaf).__getitem__
            ),
            state,
            self.results_like(state)[0],
        )
        return placed

    def results_like(self, state: TrainState) -> tuple[TrainState, NamedSharding]:
        """The shardings of an update's results: the state and the report."""
        whole = self._split_at(None)
        places: TrainState = jax.tree.map(lambda _: whole, state)
        episodes = jax.tree.map(lambda _: self._split_at(0), state.episodes)
        return places.replace(episodes=episodes), whole

    def deal(self, experience: Experience) -> Experience:
        """Shard this process's rollout by environment over the learner devices."""

        def split(tree: Any, axis: int) -> Any:
            place = partial(jax.make_array_from_process_local_data, self._split_at(axis))
            return jax.tree.map(place, tree)

        return Experience(split(experience.steps, 1), split(experience.memory, 0))

    def _split_at(self, axis: int | None) -> NamedSharding:
        axes = () if axis is None else (*[None] * axis, _AXIS)
        return NamedSharding(self._mesh, PartitionSpec(*axes))


def _in_every_process(own: list[Any]) -> list[Any]:
    """These devices, and their counterparts in the other processes."""
    backend = own[0].platform
    places = [jax.local_devices(backend=backend).index(device) for device in own]
    return [
        jax.local_devices(process, backend)[place]
        for process in range(jax.process_count())
        for place in places
    ]
