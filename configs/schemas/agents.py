"""Settings of PPO's networks, and the ready-made ones."""

import dataclasses
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from coachbox.configs.code import checked_reference
from coachbox.configs.schemas.base import Count, Number, Positive, SettingError, Settings
from coachbox.configs.suggestions import one_of

PARTS = ("encoder", "core", "actor", "critic")
_CNN: dict[str, Any] = {"activation": "relu", "actor_layers": [], "critic_layers": []}


class Conv(Settings):
    """One convolution, without padding."""

    channels: Count
    kernel: Count = 3
    stride: Count = 1


class OwnModule(Settings):
    """The user's own Flax module, as a reference to its class and plain arguments."""

    module: Annotated[str, BeforeValidator(checked_reference)]
    args: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_module(cls, given: Any) -> Any:
        if isinstance(given, str | type):
            return {"module": given}
        if not dataclasses.is_dataclass(given):
            return given
        args = {
            field.name: _plain(field.name, value)
            for field in dataclasses.fields(given)
            if field.name not in ("parent", "name")
            and (value := getattr(given, field.name)) is not field.default
        }
        return {"module": type(given), "args": args}


def _plain(name: str, value: Any) -> JsonValue:
    if isinstance(value, tuple | list):
        return [_plain(name, item) for item in value]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise SettingError("", f"can't be stored: its {name} should be numbers or text, or a default")


class AgentConfig(Settings):
    """An encoder, an optional recurrent core, and an actor and a critic on top.

    Seats, and agents that are alike, share them.
    """

    conv_layers: tuple[Conv, ...] = ()
    """Unpadded convolutions for each image, such as `[{channels: 16, kernel: 3, stride: 2}]`.
    Without any, images are flattened."""
    shared_layers: tuple[Count, ...] = ()
    """Widths of the encoder's dense layers."""
    rnn: Literal["lstm", "gru"] | None = None
    """The recurrent core. Its memory starts at zero in each episode."""
    rnn_size: Count = 64
    """The recurrent core's width."""
    actor_layers: tuple[Count, ...] = (64, 64)
    """Widths of the actor's hidden layers."""
    critic_layers: tuple[Count, ...] = (64, 64)
    """Widths of the critic's hidden layers."""
    activation: Literal["tanh", "relu"] = "tanh"
    """Applied after each hidden layer."""
    scale_inputs: bool = True
    """Scale bounded observations to between -1 and 1. Turn it off to embed ids."""
    wide_bounds: Literal["log", "linear"] = "log"
    """How numbers are scaled whose bounds are over 1,000 apart, and actions with only one bound.
    `log` suits small and large values alike."""
    log_std_init: Annotated[Number, Field(ge=-10, le=10)] = 0.0
    """The logarithm of a continuous action's first deviation, in units of half its range."""
    state_dependent_std: bool = False
    """Let the actor give a continuous action's deviation, as it gives the mean."""
    squash: bool = False
    """Bring continuous actions within their bounds by tanh, in place of clipping them."""
    share: Literal["all", "alike", "none"] = "alike"
    """Which agents of a team share networks. Unlike ones have other spaces or roles."""
    central_critic: bool | None = True
    """Where there is a global state, the critic sees that alone, as in MAPPO. With null, only in
    JAX environments."""
    embedding_size: Count = 16
    """In a card game, the length of each card's vector."""
    row_size: Count = 32
    """In a card game, the features of each card and recent event."""
    option_size: Count = 64
    """In a card game, the features of each option."""
    amount_scale: Positive = 1.0
    """In a card game, what the largest ATK, DEF or damage is read as, where a flag is read as 1."""
    card_numbers: bool = True
    """In a card game, read which card each one in play is, beside its features."""

    encoder: OwnModule | None = None
    """Your Flax module from a batch of observations to vectors. It replaces `conv_layers` and
    `shared_layers`."""
    core: OwnModule | None = None
    """Your `flax.linen.RNNCellBase`, in place of `rnn`."""
    actor: OwnModule | None = None
    """Your Flax module in place of `actor_layers`. The output layer is added."""
    critic: OwnModule | None = None
    """Your Flax module in place of `critic_layers`. The output layer is added."""

    @property
    def recurrent(self) -> bool:
        """Whether the agent has a memory."""
        return bool(self.rnn or self.core)

    @property
    def code(self) -> tuple[str, ...]:
        """References to the user's own modules."""
        return tuple(own.module for part in PARTS if (own := getattr(self, part)))

    def keys(self) -> list[str]:
        """The field names, so that `AgentConfig(**simple_cnn_agent())` works."""
        return list(type(self).model_fields)

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]

    @classmethod
    def known_keys(cls, values: dict[str, Any]) -> list[str]:
        return ["preset", *cls.model_fields]

    @model_validator(mode="before")
    @classmethod
    def _from_preset(cls, given: Any) -> Any:
        values = {"preset": given} if isinstance(given, str) else given
        if not isinstance(values, dict) or "preset" not in values:
            return values
        name = values["preset"]
        if not isinstance(name, str) or name not in AGENT_PRESETS:
            raise SettingError("" if name is given else "preset", one_of(name, AGENT_PRESETS))
        changes = {key: value for key, value in values.items() if key != "preset"}
        return dict(AGENT_PRESETS[name]()) | changes

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.rnn and self.core:
            raise SettingError("rnn", "should be empty (null) where core is given")
        return self


class RNNAgent(AgentConfig):
    """A recurrent agent: one dense layer, an LSTM, and small heads."""

    shared_layers: tuple[Count, ...] = (64,)
    rnn: Literal["lstm", "gru"] | None = "lstm"
    actor_layers: tuple[Count, ...] = (64,)
    critic_layers: tuple[Count, ...] = (64,)


def mlp_agent(**changes: Any) -> AgentConfig:
    """The default agent: an actor and a critic, each with two layers of 64."""
    return AgentConfig(**changes)


def simple_cnn_agent(**changes: Any) -> AgentConfig:
    """Two small convolutions, for windows on a grid."""
    convs = [Conv(channels=16), Conv(channels=32, stride=2)]
    return AgentConfig(**_CNN | {"conv_layers": convs, "shared_layers": [128]} | changes)


def large_cnn_agent(**changes: Any) -> AgentConfig:
    """Three wide convolutions, for a GPU. They fit images from 11 x 11 up."""
    convs = [Conv(channels=32), Conv(channels=64, stride=2), Conv(channels=128, stride=2)]
    return AgentConfig(**_CNN | {"conv_layers": convs, "shared_layers": [512]} | changes)


def nature_cnn_agent(**changes: Any) -> AgentConfig:
    """The usual network for Atari (Mnih et al., 2015). It fits images from 36 x 36 up."""
    shapes = [(32, 8, 4), (64, 4, 2), (64, 3, 1)]
    convs = [Conv(channels=n, kernel=kernel, stride=stride) for n, kernel, stride in shapes]
    return AgentConfig(**_CNN | {"conv_layers": convs, "shared_layers": [512]} | changes)


def duel_agent(**changes: Any) -> AgentConfig:
    """A small recurrent network, for card games on a CPU."""
    layers = {"shared_layers": [128], "actor_layers": [128], "critic_layers": [64]}
    return AgentConfig(**{"rnn": "gru", "activation": "relu", **layers, **changes})


AGENT_PRESETS: dict[str, Callable[[], AgentConfig]] = {
    make.__name__: make
    for make in (
        mlp_agent,
        simple_cnn_agent,
        large_cnn_agent,
        nature_cnn_agent,
        duel_agent,
        RNNAgent,
    )
}
