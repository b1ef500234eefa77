"""What is learned and what is charted where a player's trajectory is not the whole episode."""

from pathlib import Path

import jax
import numpy as np
import pytest

from coachbox.envs import Sight
from coachbox.trainers import ppo
from coachbox.trainers.ppo.batches import to_batch

SAMPLES = Path(__file__).parents[2] / "envs" / "adapters" / "samples.py"
RECURRENT = {"shared_layers": [8], "rnn": "gru", "rnn_size": 8}


def value_after(state, sights):
    """The first player's value at the last of these sights of one environment."""
    memory = state.agent.blank_memory(1)
    for sight in sights:
        (_, values), memory = state.agent.forward(state.params, {}, sight, memory)
    return float(values[0, 0])


@pytest.mark.slow
@pytest.mark.parametrize("agent", [{}, RECURRENT], ids=["plain", "recurrent"])
@pytest.mark.parametrize("ends", ["truncated", "terminated"])
@pytest.mark.parametrize(
    ("probe", "zero_sum"), [("Shifts", None), ("Shifts", True), ("ShiftsInTurn", False)]
)
def test_only_an_agent_that_is_truncated_alone_keeps_its_value(lab, probe, zero_sum, ends, agent):
    sizes = {"local_num_envs": 4, "num_steps": 4}
    state, env = lab.start(probe, {"ends": ends}, zero_sum=zero_sum, agent=agent, **sizes)
    _, experience = ppo.rollout(state, env)
    first = jax.tree.map(lambda leaf: leaf[0, :1], experience.steps.sight)
    last = Sight(np.ones_like(first.observations), seat=first.seat)
    future = value_after(state, [first, last])
    assert abs(future) > 0.01
    expected = 1 + state.config.gamma * future * (ends == "truncated")
    assert to_batch(state, experience).returns.ravel()[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
def test_shaping_is_learned_from_and_whole_raw_games_are_charted(lab):
    sizes = {"local_num_envs": 4, "num_steps": 6}
    state, env = lab.start("", env_id=f"{SAMPLES}:shaped_arcade", gae_lambda=1, **sizes)
    _, experience = ppo.rollout(state, env)
    totals = {name: int(total) for name, total in experience.episode_totals().items()}
    assert (totals["episodes"], totals["episodic_return"], totals["episodic_length"]) == (
        4,
        240,
        24,
    )
    returns = to_batch(state, experience).returns.ravel()[:6]
    np.testing.assert_allclose(returns, [0.75, 0.5] * 3, atol=1e-5)
