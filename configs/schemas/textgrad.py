"""Settings of the TextGrad trainer."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from coachbox.configs.errors import ConfigError
from coachbox.configs.providers import list_available_models
from coachbox.configs.schemas.base import (
    Changeable,
    Count,
    IdleCase,
    Integer,
    NonNegative,
    Number,
    Positive,
    SettingError,
    Whole,
)
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.builtin import Pistonball
from coachbox.configs.schemas.envs.lookup import EnvRunConfig
from coachbox.configs.schemas.llm import LLMConfig, LLMRunConfig, ModelChoice
from coachbox.configs.schemas.ppo import PolicyName

Paradigm = Literal["independent", "central_global", "central_credit"]
AgentType = Literal["llm", "compiled", "rule"]
PathText = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, Path) else v)]
_Size = Annotated[
    tuple[Count, Count], BeforeValidator(lambda v: (v, v) if isinstance(v, int) else v)
]
LogLevel = Annotated[
    Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(lambda v: str(v).upper())
]

MIN_COMPILED_GATE = 32
_LIKELY_STEPS = 500

_FRAME_KEYS = ("stack_size", "frame_size")
_ACTOR_KEYS = ("actor_temperature", "observation_resolution")
_TRAINING_KEYS = (
    *("model", "base_url", "llm_config", "episode_llm_config", "textgrad_llm_config"),
    *("budget_usd", "budget_tokens", "max_calls", "max_concurrency", "max_outage", "share_policy"),
    *("prompts_dir", "paradigm", "critic_temperature", "reduce_gradients"),
    *(
        "gate",
        "gate_episodes",
        "gate_singles",
        "patience",
        "starting_policy",
        *_FRAME_KEYS,
        *_ACTOR_KEYS,
    ),
)


class TextGradSettings(LLMRunConfig):
    """The settings that TextGrad has both in an environment and on a data set."""

    most_useful = (*("budget_usd", "budget_tokens", "num_iterations", "model", "paradigm", "gate"),)
    length_key = "num_iterations"

    num_iterations: Changeable[Count] = 5
    """Iterations in the whole run."""
    episode_llm_config: Changeable[ModelChoice | None] = None
    """The model that acts, answers or compiles rules. By default, the main model."""
    actor_temperature: NonNegative = 0.0
    """The acting model's temperature. Above 0, every decision in an environment costs a call."""
    paradigm: Changeable[Paradigm] = "central_credit"
    """Whether the critic judges each agent alone (`independent`), the whole team
    (`central_global`) or each agent's share (`central_credit`)."""
    trajectories_per_iteration: Changeable[Count] = 3
    """How many of the worst episodes or examples the critic reads."""
    textgrad_llm_config: Changeable[ModelChoice | None] = None
    """The model that criticises, rewrites and judges. By default, the main model."""
    critic_temperature: Changeable[NonNegative] = 0.7
    """The temperature of critiques and rewrites."""
    reduce_gradients: Changeable[bool] = False
    """Criticise each episode or example in a call of its own, and summarise the critiques before
    the rewrite."""
    gate: Changeable[bool] = True
    """Keep a rewrite only if it measures better by more than the noise."""
    gate_singles: Changeable[Whole | None] = None
    """How many rewrites are tested alone when they fail together. By default all, or 3 with
    `agent_type: llm`."""
    log_level: Changeable[LogLevel] = "INFO"
    """`DEBUG` adds each rewrite's text to `INFO`. `WARNING` drops the verdicts, and `ERROR` the
    warnings too."""

    def get_episode_llm_config(self) -> LLMConfig:
        """The model that acts, answers or compiles rules."""
        return self.resolve_model(self.episode_llm_config)

    def get_textgrad_llm_config(self) -> LLMConfig:
        """The model that criticises, rewrites and judges."""
        return self.resolve_model(self.textgrad_llm_config)

    def models_in_use(self) -> list[LLMConfig]:
        return [self.get_episode_llm_config(), self.get_textgrad_llm_config()]


class TextGradConfig(EnvRunConfig, TextGradSettings):
    """TextGrad in an environment. A step is one iteration: play, criticise, rewrite, gate."""

    trainer: Literal["textgrad"] = "textgrad"
    env: SerializeAsAny[EnvConfig] = Pistonball()

    agent_type: AgentType = "llm"
    """`llm`: a model chooses each action. `compiled`: the text becomes rules, which play.
    `rule`: Pistonball's formula plays, untrained."""
    share_policy: bool = False
    """Train agents that have the same text as one. Editing one agent splits it off."""
    observation_resolution: dict[str, Positive] | None = None
    """The fields that an acting model is told, each with its rounding step. Coarse steps save
    calls. Pistonball and CartPole have defaults; elsewhere fields have three digits."""
    rule_k: Number = 0.1
    """The weight of the ball's distance in Pistonball's formula."""
    rule_tau: NonNegative = 4.0
    """The threshold of Pistonball's formula."""

    evidence_episodes: Changeable[Count | None] = None
    """The most episodes played to find bad ones. By default 32, or with `agent_type: llm` only
    those that the critic reads."""
    tune_steps: Changeable[Whole] = 200_000
    """The most steps of the environment for tuning the numbers of an iteration's compiled
    rewrites. With 0 they stay as the model wrote them."""
    patience: Changeable[Count | None] = 3
    """The run ends after so many iterations that keep no rewrite. With null it never ends early."""
    prompts_dir: Changeable[PathText | None] = None
    """A folder of JSON files that replace the built-in prompts."""
    stack_size: Changeable[Whole] = 3
    """Frames of an episode that a multimodal critic sees."""
    frame_size: Changeable[_Size] = (512, 512)
    """The largest size of a multimodal critic's frames, in pixels."""

    gate_episodes: Changeable[Annotated[Integer, Field(ge=2)] | None] = None
    """Episodes for the gate and for credit. By default 64, or 8 with `agent_type: llm`. Compiled
    policies need at least 32."""
    score_episodes: Changeable[Count | None] = None
    """Episodes for the final and the baseline score. By default 32, or 8 with `agent_type: llm`."""

    starting_policy: Annotated[str, Field(pattern=r"\S")] | None = None
    """The text that every agent starts from, unless `init_from` or `policy_path` gives one."""
    init_from: PolicyName = None
    """A distill, search or TextGrad run or checkpoint, or a file of rules, to start from."""
    policy_path: PathText | None = None
    """A policy file to start from, if it exists. Each iteration is added to it."""
    start_iteration: Whole | None = None
    """The iteration of `policy_path` to start from. By default, its current one."""
    experiments_dir: Changeable[PathText | None] = None
    """A folder for a second copy of the run's `episodes/`."""
    save_gifs: Changeable[bool] = False
    """Keep a GIF of each episode that the critic reads."""

    @classmethod
    def from_json(cls, config_path: Path | str) -> Self:
        """Read a config file, such as one of LangMARL's. Raises `ConfigError`."""
        from coachbox.configs.loading.layers import Layer
        from coachbox.configs.loading.loader import file_layers, resolve

        config = resolve([*file_layers(str(config_path)), Layer("", {"trainer": "textgrad"})])
        if not isinstance(config, cls):
            raise ConfigError(f"{config_path}: has a dataset, so it is a chain. Use load_config.")
        return config

    def to_json(self, output_path: Path | str) -> None:
        """Write every setting, except an API key, to a JSON file."""
        Path(output_path).parent.mkdir(parents=True, exist_ok=True)
        Path(output_path).write_text(json.dumps(self.to_dict(), indent=2) + "\n")

    def models_in_use(self) -> list[LLMConfig]:
        return [] if self.agent_type == "rule" else super().models_in_use()

    @property
    def acting_model(self) -> LLMConfig | None:
        return self.get_episode_llm_config() if self.agent_type == "llm" else None

    def idle_cases(self) -> list[IdleCase]:
        kind, multimodal = self.agent_type, self.get_textgrad_llm_config().is_multimodal
        return [
            (kind == "rule", "with agent_type: rule, which trains nothing", _TRAINING_KEYS),
            (kind != "rule", "without agent_type: rule", ("rule_k", "rule_tau")),
            (kind == "compiled", "where rules act, and no model does", _ACTOR_KEYS),
            (kind != "compiled", "without agent_type: compiled", ("tune_steps",)),
            (not multimodal, "unless the critic's model is_multimodal", _FRAME_KEYS),
            (self.paradigm == "independent", "with paradigm: independent", _FRAME_KEYS),
            (not self.stack_size, "with stack_size: 0", ("frame_size",)),
            (not self.gate, "without the gate", ("gate_singles",)),
            (not self.gate and kind == "llm", "without the gate", ("gate_episodes",)),
            (
                kind != "compiled" and self.device != "cpu",
                "without agent_type: compiled",
                ("device",),
            ),
        ]

    @property
    def needs_trust(self) -> tuple[str, ...]:
        # Through these paths, somebody else's run could write any file, such as a shell's profile.
        paths = filter(None, (self.policy_path, self.experiments_dir))
        return (*super().needs_trust, *(f">{path}" for path in paths))

    @staticmethod
    def list_available_models() -> dict[str, str]:
        """The description of each model preset, by name."""
        return list_available_models()

    @property
    def likely_size(self) -> tuple[int, int]:
        """The number of agents and the longest episode. Both are guesses for other libraries."""
        if isinstance(self.env, Pistonball):
            return self.env.num_pistons, self.env.max_cycles
        return 1, getattr(self.env, "max_steps", None) or _LIKELY_STEPS

    @property
    def episodes_for_evidence(self) -> int:
        default = 0 if self.agent_type == "llm" else 32
        return max(self.trajectories_per_iteration, self.evidence_episodes or default)

    @property
    def episodes_for_gate(self) -> int:
        return self.gate_episodes or (8 if self.agent_type == "llm" else 64)

    @property
    def episodes_for_score(self) -> int:
        return self.score_episodes or (8 if self.agent_type == "llm" else 32)

    @property
    def singles_for_gate(self) -> int | None:
        return 3 if self.gate_singles is None and self.agent_type == "llm" else self.gate_singles

    @classmethod
    def known_keys(cls, values: dict[str, Any]) -> list[str]:
        return [*super().known_keys(values), "continuous"]

    @model_validator(mode="before")
    @classmethod
    def _from_langmarl(cls, values: Any) -> Any:
        """Accept LangMARL's files, which name no environment and may have the key `continuous`."""
        if not isinstance(values, dict) or "env" in values:
            return values
        values = {"env_id": Pistonball().env_id, **values}
        if (continuous := values.pop("continuous", None)) is not None:
            if not isinstance(continuous, bool):
                raise SettingError("continuous", "should be true or false")
            values.setdefault("action_mode", "continuous" if continuous else "discrete")
        return values

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        self.require_state_fields("policies are written over named fields, not pixels")
        if self.agent_type == "compiled" and self.episodes_for_gate < MIN_COMPILED_GATE:
            raise SettingError(
                "gate_episodes", f"should be at least {MIN_COMPILED_GATE} for compiled policies"
            )
        if self.agent_type == "rule" and not isinstance(self.env, Pistonball):
            raise SettingError("agent_type", "should be compiled or llm: rule is Pistonball's own")
        if self.init_from and (self.agent_type == "rule" or self.start_iteration is not None):
            other = "agent_type: rule" if self.agent_type == "rule" else "start_iteration"
            raise SettingError("init_from", f"can't stand beside {other}. Drop one of them")
        if self.start_iteration and not self.policy_path:
            raise SettingError("start_iteration", "needs a policy_path that holds that iteration")
        return self
