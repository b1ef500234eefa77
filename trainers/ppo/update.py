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
from coachbox.trainers.ppo.networks.convolutions import with_fast_convolutions
from coachbox.trainers.ppo.networks.inputs import including_sights
from coachbox.trainers.ppo.rollouts.experience import Experience
from coachbox.trainers.ppo.shuffle import shuffles
from coachbox.trainers.ppo.state import TrainState, optimizer

LossFn = Callable[[Params, Batch], tuple[Array, Stats]]
_Epochs = tuple[TrainState, Array, Stats, Array]


def update_policy(
    state: TrainState, experience: Experience, loss_fn: LossFn | None = None
) -> tuple[TrainState, Stats]:
    """Make `update_epochs` shuffled passes over the experience, one gradient step a minibatch.

    `loss_fn(params, batch)` returns a loss and scalar statistics, and is `compute_ppo_loss` by
    default. The statistics come back averaged over the minibatches.
    """
    config, normalisers = state.config, state.batch_stats
    progress = jnp.minimum(state.updates / float(config.num_updates), 1)
    loss = loss_fn or partial(compute_ppo_loss, agent=state.agent, config=config, progress=progress)
    if "returns" in normalisers:
        returns = normalisers["returns"].including(experience.steps.totals.discounted)
        state = state.replace(batch_stats={**normalisers, "returns": returns})
    batch = to_batch(state, experience)

    key, shuffle_key = jax.random.split(jax.random.wrap_key_data(state.key))
    orders = shuffles(shuffle_key, config.update_epochs, batch.returns.shape[1])
    epochs = orders.reshape(config.update_epochs, config.num_minibatches, -1)
    if config.target_kl is None:
        state, stats = descend(state, batch, epochs.reshape(-1, epochs.shape[-1]), loss)
    else:
        state, stats = _descend_until(config.target_kl, state, batch, epochs, loss)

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
    gradient = jax.value_and_grad(loss_fn, has_aux=True)

    def step(state: TrainState, indices: Array) -> tuple[TrainState, Stats]:
        (loss, stats), grads = with_fast_convolutions(
            partial(gradient, state.params, minibatch(state, batch, indices))
        )
        directions, opt_state = optimizer(state.config).update(grads, state.opt_state)
        params = jax.tree.map(lambda p, d: p - state.learning_rate * d, state.params, directions)
        stats = {**stats, "loss": loss, "grad_norm": jnp.linalg.norm(ravel_pytree(grads)[0])}
        return state.replace(params=params, opt_state=opt_state), stats

    state, stats = jax.lax.scan(step, state, minibatches)
    return state, jax.tree.map(jnp.mean, stats)


def _descend_until(
    target_kl: float, state: TrainState, batch: Batch, epochs: Array, loss_fn: LossFn
) -> tuple[TrainState, Stats]:
    """`descend` epoch by epoch, until one's `approx_kl` is above the target."""
    epoch = partial(descend, batch=batch, loss_fn=loss_fn)
    shapes = jax.eval_shape(epoch, state, minibatches=epochs[0])[1]
    if "approx_kl" not in shapes:
        raise ValueError("target_kl needs a loss whose statistics have approx_kl")

    def goes_on(carried: _Epochs) -> Array:
        _, done, _, kl = carried
        return (done < len(epochs)) & (kl <= target_kl)

    def step(carried: _Epochs) -> _Epochs:
        state, done, sums, _ = carried
        state, stats = epoch(state, minibatches=epochs[done])
        return state, done + 1, jax.tree.map(jnp.add, sums, stats), stats["approx_kl"]

    start = state, jnp.int32(0), jax.tree.map(jnp.zeros_like, shapes), jnp.float32(0)
    state, done, sums, _ = jax.lax.while_loop(goes_on, step, start)
    return state, {name: total / done for name, total in sums.items()} | {"epochs": done}
