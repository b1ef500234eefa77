"""Learning from one rollout."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from coachbox.trainers.ppo.batches import Batch, minibatch, to_batch
from coachbox.trainers.ppo.loss import Stats, compute_ppo_loss
from coachbox.trainers.ppo.networks.agent import Params
from coachbox.trainers.ppo.networks.inputs import including_sights
from coachbox.trainers.ppo.rollouts.experience import Experience
from coachbox.trainers.ppo.shuffle import shuffles
from coachbox.trainers.ppo.state import TrainState, optimizer

LossFn = Callable[[Params, Batch], tuple[Array, Stats]]


def update_policy(
    state: TrainState, experience: Experience, loss_fn: LossFn | None = None
) -> tuple[TrainState, Stats]:
    """Make `update_epochs` shuffled passes over the experience, one gradient step a minibatch.

    `loss_fn(params, batch)` returns a loss and scalar statistics, and is `compute_ppo_loss` by
    default. The statistics come back averaged over the minibatches.
    """
    config, normalisers = state.config, state.batch_stats
    loss_fn = loss_fn or partial(compute_ppo_loss, agent=state.agent, config=config)
    if "returns" in normalisers:
        returns = normalisers["returns"].including(experience.steps.totals.discounted)
        state = state.replace(batch_stats={**normalisers, "returns": returns})
    batch = to_batch(state, experience)

    key, shuffle_key = jax.random.split(jax.random.wrap_key_data(state.key))
    orders = shuffles(shuffle_key, config.update_epochs, batch.returns.shape[1])
    minibatches = orders.reshape(config.update_epochs * config.num_minibatches, -1)
    state, stats = descend(state, batch, minibatches, loss_fn)

    unexplained, total = (
        jnp.var(x, where=batch.sight.present) for x in (batch.advantages, batch.returns)
    )
    stats["explained_variance"] = 1 - unexplained / (total + 1e-8)
    return state.replace(
        # Only now, or the policy that acted would have changed before any gradient step.
        batch_stats=including_sights(state.batch_stats, experience.steps.sight),
        key=jax.random.key_data(key),
        updates=state.updates + 1,
    ), stats


def descend(
    state: TrainState, batch: Batch, minibatches: Array, loss_fn: LossFn
) -> tuple[TrainState, Stats]:
    """One gradient step for each row of places in the batch, and the mean of their statistics."""

    def step(state: TrainState, indices: Array) -> tuple[TrainState, Stats]:
        (loss, stats), grads = jax.value_and_grad(loss_fn, has_aux=True)(
            state.params, minibatch(state, batch, indices)
        )
        directions, opt_state = optimizer(state.config).update(grads, state.opt_state)
        params = jax.tree.map(lambda p, d: p - state.learning_rate * d, state.params, directions)
        stats = {**stats, "loss": loss, "grad_norm": jnp.linalg.norm(ravel_pytree(grads)[0])}
        return state.replace(params=params, opt_state=opt_state), stats

    state, stats = jax.lax.scan(step, state, minibatches)
    return state, jax.tree.map(jnp.mean, stats)
