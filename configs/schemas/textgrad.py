"""Settings of the TextGrad trainer."""

import json
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from coachbox.configs.errors import ConfigError
from coachbox.configs.idle import IdleCase
from coachbox.configs.providers import list_available_models
from coachbox.configs.schemas.base import (
    Count,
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

_FRAMES = ("stack_size", "frame_size")
_OF_AN_ACTOR = ("actor_temperature", "observation_resolution")
_OF_TRAINING = (
    *("model", "base_url", "llm_config", "episode_llm_config", "textgrad_llm_config"),
    *("budget_usd", "budget_tokens", "max_concurrency", "max_outage", "share_policy"),
    *("prompts_dir", "paradigm", "critic_temperature", "reduce_gradients"),
    *("gate", "gate_episodes", "gate_singles", *_FRAMES, *_OF_AN_ACTOR),
)


class TextGradConfig(EnvRunConfig, LLMRunConfig):
    """A TextGrad run. A step is one iteration: play, criticise, rewrite, gate."""

    changeable: ClassVar[frozenset[str]] = LLMRunConfig.changeable | {
        "num_iterations",
        "paradigm",
        "trajectories_per_iteration",
        "evidence_episodes",
        "episode_llm_config",
        "textgrad_llm_config",
        "critic_temperature",
        "reduce_gradients",
        "prompts_dir",
        "stack_size",
        "frame_size",
        "gate",
        "gate_episodes",
        "gate_singles",
        "score_episodes",
        "save_gifs",
        "experiments_dir",
        "log_level",
    }
    most_useful: ClassVar[tuple[str, ...]] = (
        *("budget_usd", "budget_tokens", "num_iterations", "model", "paradigm", "gate"),
    )
    length_key: ClassVar[str] = "num_iterations"

    trainer: Literal["textgrad"] = "textgrad"
    env: SerializeAsAny[EnvConfig] = Pistonball()
    num_iterations: Count = 5
    """Iterations in the whole run."""

    agent_type: AgentType = "llm"
    """`llm`: a model chooses each action. `compiled`: it turns the text into rules once.
    `rule`: the formula agent plays, as a baseline, and nothing is trained."""
    share_policy: bool = False
    """Train agents that have the same text as one."""
    episode_llm_config: ModelChoice | None = None
    """The model that acts and compiles, if not `llm_config`."""
    actor_temperature: NonNegative = 0.0
    """Above 0 every decision is a call, since no answer can be remembered."""
    observation_resolution: dict[str, Positive] | None = None
    """The fields that an acting model is told, each with the width of its ranges."""
    rule_k: Number = 0.1
    """The formula agent's weight on the ball's distance."""
    rule_tau: NonNegative = 4.0
    """The formula agent's threshold."""

    paradigm: Paradigm = "central_credit"
    """The critic: `independent` for each agent, `central_global` for the team as a whole, or
    `central_credit` for the team with each agent's share."""
    trajectories_per_iteration: Count = 3
    """Episodes that the critic reads: the worst of `evidence_episodes`."""
    evidence_episodes: Count | None = None
    """The most that are played. By default 32, or where a model acts, those the critic reads."""
    textgrad_llm_config: ModelChoice | None = None
    """The model that criticises and rewrites, if not `llm_config`."""
    critic_temperature: NonNegative = 0.7
    """The temperature at which critiques and rewrites are sampled."""
    reduce_gradients: bool = False
    """Summarise a policy's gradients into one before the rewrite, at one call a policy."""
    prompts_dir: PathText | None = None
    """A folder of JSON files that replace the built-in prompts."""
    stack_size: Whole = 3
    """How many frames of an episode a multimodal critic is shown."""
    frame_size: _Size = (512, 512)
    """The box, in pixels, that a multimodal critic's frames fit."""

    gate: bool = True
    """Keep a rewrite only if it does better by more than the noise."""
    gate_episodes: Annotated[Integer, Field(ge=2)] | None = None
    """Fresh starts behind a verdict and behind credit. By default 64, or 8 where a model acts."""
    gate_singles: Whole | None = None
    """Rewrites tried alone if they fail together. By default all, or 3 where a model acts."""
    score_episodes: Count | None = None
    """Episodes behind `score` and `baseline_score`. By default 32, or 8 where a model acts."""

    init_from: PolicyName = None
    """What to start from: a distill, search or TextGrad run or checkpoint, or a file of rules."""
    policy_path: PathText | None = None
    """A policy file to start from, if it exists, and to add each iteration to."""
    start_iteration: Whole | None = None
    """The iteration of that file to start from, if not its current one."""
    experiments_dir: PathText | None = None
    """A folder that gets a second copy of the episodes, under the run's name."""
    save_gifs: bool = False
    """Also keep a GIF of each episode that the critic reads."""
    log_level: LogLevel = "INFO"
    """`DEBUG` also logs each rewrite's text, and `WARNING` leaves out the verdicts."""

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

    def get_episode_llm_config(self) -> LLMConfig:
        """The model that acts and compiles."""
        return self.resolve_model(self.episode_llm_config)

    def get_textgrad_llm_config(self) -> LLMConfig:
        """The model that criticises and rewrites."""
        return self.resolve_model(self.textgrad_llm_config)

    def models_in_use(self) -> list[LLMConfig]:
        if self.agent_type == "rule":
            return []
        return [self.get_episode_llm_config(), self.get_textgrad_llm_config()]

    @property
    def acting_model(self) -> LLMConfig | None:
        return self.get_episode_llm_config() if self.agent_type == "llm" else None

    def idle_cases(self) -> list[IdleCase]:
        kind, sighted = self.agent_type, self.get_textgrad_llm_config().is_multimodal
        return [
            (kind == "rule", "with agent_type: rule, which trains nothing", _OF_TRAINING),
            (kind != "rule", "without agent_type: rule", ("rule_k", "rule_tau")),
            (kind == "compiled", "where rules act, and no model does", _OF_AN_ACTOR),
            (not sighted, "unless the critic's model is_multimodal", _FRAMES),
            (self.paradigm == "independent", "with paradigm: independent", _FRAMES),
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
        # A stranger's run could put its own text in any new file, such as one that a shell reads.
        paths = filter(None, (self.policy_path, self.experiments_dir))
        return (*super().needs_trust, *(f">{path}" for path in paths))

    @staticmethod
    def list_available_models() -> dict[str, str]:
        """The description of each model preset, by name."""
        return list_available_models()

    @property
    def likely_size(self) -> tuple[int, int]:
        """Agents, and the most steps of an episode. Of the user's own environment, a guess."""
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

    @classmethod
    def _with_env_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        """LangMARL's files name no environment, and may say `continuous` for `action_mode`."""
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
