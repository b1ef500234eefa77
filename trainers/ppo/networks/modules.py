"""The Flax modules that an `AgentConfig` describes. Each takes one batch axis."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from coachbox.configs.code import described, load_code
from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.agents import AgentConfig, Conv, OwnModule
from coachbox.envs.core.spec import Observations
from coachbox.trainers.ppo.networks.dense import dense


class MLP(nn.Module):
    """Dense layers, each followed by the activation."""

    layers: tuple[int, ...]
    activation: str

    @nn.compact
    def __call__(self, x: Array) -> Array:
        for width in self.layers:
            x = getattr(nn, self.activation)(dense(width, _weights())(x))
        return x


class Encoder(nn.Module):
    """Convolutions over each image, and dense layers over all the observations together."""

    conv_layers: tuple[Conv, ...]
    layers: tuple[int, ...]
    activation: str

    @nn.compact
    def __call__(self, observations: Observations) -> Array:
        parts = jax.tree.leaves(observations)
        if self.conv_layers and all(part.ndim != 4 for part in parts):
            raise ConfigError(
                "agent.conv_layers needs an image, and this environment gives none. "
                "Use agent: mlp_agent."
            )
        vectors = []
        for x in parts:
            for conv in self.conv_layers if x.ndim == 4 else ():
                if min(x.shape[1:3]) < conv.kernel:
                    raise ConfigError(
                        f"agent.conv_layers: a kernel of {conv.kernel} does not fit the "
                        f"{x.shape[1]} x {x.shape[2]} that reach it. Use fewer or smaller ones."
                    )
                shape = (conv.kernel, conv.kernel)
                layer = nn.Conv(conv.channels, shape, conv.stride, "VALID", kernel_init=_weights())
                x = getattr(nn, self.activation)(layer(x))
            vectors.append(x.reshape(len(x), -1))
        return MLP(self.layers, self.activation)(jnp.concatenate(vectors, -1, jnp.float32))


class Head(nn.Module):
    """Hidden layers, and a linear output whose starting scale is `gain`."""

    hidden: nn.Module
    outputs: int
    gain: float

    @nn.compact
    def __call__(self, x: Array) -> Array:
        return dense(self.outputs, _weights(self.gain), name="out")(self.hidden(x))


def encoder_of(config: AgentConfig) -> nn.Module:
    """What turns observations into features."""
    if config.encoder:
        return _own(config.encoder, "encoder")
    return Encoder(config.conv_layers, config.shared_layers, config.activation)


def core_of(config: AgentConfig) -> Any:
    """The recurrent cell, if there is one."""
    if config.core:
        return _own(config.core, "core")
    if config.rnn is None:
        return None
    cell = nn.OptimizedLSTMCell if config.rnn == "lstm" else nn.GRUCell
    return cell(config.rnn_size, kernel_init=_weights(1), recurrent_kernel_init=_weights(1))


def head_of(config: AgentConfig, part: Literal["actor", "critic"], outputs: int) -> nn.Module:
    """What turns features into the critic's values, or into the actor's logits or means."""
    if part == "actor":  # Its outputs all start near 0.
        own, layers, gain = config.actor, config.actor_layers, 0.01
    else:
        own, layers, gain = config.critic, config.critic_layers, 1.0
    return Head(_own(own, part) if own else MLP(layers, config.activation), outputs, gain)


def parameters_in(variables: Mapping[str, Any], part: str) -> Any:
    """A module's parameters. Refuses a module that keeps any other variables."""
    if others := variables.keys() - {"params"}:
        raise ConfigError(
            f"agent.{part} keeps {', '.join(others)}, but a module may keep only parameters. "
            "Use LayerNorm in place of BatchNorm, or normalize_observations."
        )
    return variables.get("params", {})


def require_vectors(outputs: Any, part: str) -> None:
    """Refuse a module that gives anything but [batch, feature]."""
    if getattr(outputs, "ndim", None) != 2:
        shapes = jax.tree.map(lambda leaf: list(leaf.shape), outputs)
        raise ConfigError(f"agent.{part} should give [batch, features], and gives {shapes}.")


def _weights(gain: float = math.sqrt(2)) -> Callable[..., Array]:
    """A uniform initialiser at the scale of PPO's usual orthogonal one, which compiles slowly."""
    return nn.initializers.variance_scaling(gain**2, "fan_in", "uniform")


def _own(own: OwnModule, part: str) -> nn.Module:
    create = load_code(own.module, f"agent.{part}")
    try:
        module = create(**own.args)
    except Exception as error:
        raise ConfigError(f"agent.{part}: {own.module} raised {described(error)}.") from error
    expected = nn.RNNCellBase if part == "core" else nn.Module
    if not isinstance(module, expected):
        raise ConfigError(f"agent.{part}: {own.module} should be a flax.linen.{expected.__name__}.")
    return module
