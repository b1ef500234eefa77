"""Settings of TextGrad on a chain of agents that answer a data set."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, model_validator

from coachbox.configs.code import absolute_path
from coachbox.configs.idle import IdleCase
from coachbox.configs.schemas.base import Count, NonNegative, SettingError, Whole
from coachbox.configs.schemas.chain_agents import AGENTS_EXAMPLE, ChainAgent, texts_by_name
from coachbox.configs.schemas.llm import LLMConfig, LLMRunConfig, ModelChoice
from coachbox.configs.schemas.tasks import TaskSettings
from coachbox.configs.schemas.textgrad import LogLevel, Paradigm, PathText, TextGradConfig
from coachbox.configs.suggestions import nearest

_INSTEAD = {"gate_episodes": "validation_size", "score_episodes": "test_size"}


def _read_agents(agents: Any) -> list[dict[str, str]]:
    return [
        {"name": name, "policy": (text or "").strip() or f"You are the {name}."}
        for name, text in texts_by_name(agents).items()
    ]


class ChainConfig(LLMRunConfig, TaskSettings):
    """TextGrad on a data set. A step is one iteration: answer, criticise, rewrite, gate."""

    changeable: ClassVar[frozenset[str]] = LLMRunConfig.changeable | {
        *("num_iterations", "paradigm", "trajectories_per_iteration", "evidence_episodes"),
        *("episode_llm_config", "max_response_tokens", "max_policy_chars"),
        *("textgrad_llm_config", "critic_temperature", "reduce_gradients", "prompts_dir"),
        *("gate", "gate_singles", "log_level"),
    }
    most_useful: ClassVar[tuple[str, ...]] = TextGradConfig.most_useful
    length_key: ClassVar[str] = "num_iterations"

    trainer: Literal["textgrad"] = "textgrad"
    agents: Annotated[tuple[ChainAgent, ...], BeforeValidator(_read_agents)]
    """Names with starting texts, in the order in which they speak. The last reply is scored."""
    init_from: Annotated[PathText, BeforeValidator(absolute_path)] | None = None
    """A chain whose texts the agents of the same names start with, or a prompt evolution whose
    champion the first agent starts with."""
    num_iterations: Count = 5
    """Iterations in the whole run."""

    episode_llm_config: ModelChoice | None = None
    """The model that the agents answer with, if not `llm_config`."""
    actor_temperature: NonNegative = 0.0
    """The temperature at which the agents answer."""
    max_response_tokens: Count = 512
    """The longest reply of an agent. One that is cut off counts as none."""

    paradigm: Paradigm = "central_credit"
    """The critic: `independent` for each agent, `central_global` for the last reply and back
    through the whole chain, or `central_credit` for the agents that it finds at fault."""
    trajectories_per_iteration: Count = 3
    """Training examples that the critic reads: the worst of those answered."""
    evidence_episodes: Count = 32
    """The most training examples that are answered in search of failures."""
    textgrad_llm_config: ModelChoice | None = None
    """The model that criticises, rewrites and judges, if not `llm_config`."""
    critic_temperature: NonNegative = 0.7
    """The temperature at which critiques and rewrites are sampled."""
    reduce_gradients: bool = False
    """Summarise a policy's gradients into one before the rewrite, at one call a policy."""
    max_policy_chars: Count = 4000
    """A rewrite may not make a text grow beyond this."""
    prompts_dir: Annotated[PathText, BeforeValidator(absolute_path)] | None = None
    """A folder of JSON files that replace the built-in prompts."""

    gate: bool = True
    """Keep a rewrite only if it does better on the validation examples by more than the noise."""
    gate_singles: Whole | None = None
    """Rewrites tried alone if they fail together. By default all."""
    log_level: LogLevel = "INFO"
    """`DEBUG` also logs each rewrite's text, and `WARNING` leaves out the verdicts."""

    @property
    def texts(self) -> dict[str, str]:
        """Each agent's text as the config gives it, in order."""
        return {agent.name: agent.policy for agent in self.agents}

    @property
    def episodes_for_evidence(self) -> int:
        return max(self.trajectories_per_iteration, self.evidence_episodes)

    @classmethod
    def claims(cls, values: Mapping[str, Any]) -> bool:
        if values.get("trainer") is None:
            return "agents" in values
        return any(values.get(key) is not None for key in ("dataset", "metric", "agents"))

    def idle_cases(self) -> list[IdleCase]:
        return [
            (not self.gate, "without the gate", ("gate_singles",)),
            (self.device != "cpu", "on a chain, which only calls models", ("device",)),
        ]

    @property
    def needs_trust(self) -> tuple[str, ...]:
        return (*super().needs_trust, *filter(None, [self.metric.code if self.metric else None]))

    def get_episode_llm_config(self) -> LLMConfig:
        """The model that the agents answer with."""
        return self.resolve_model(self.episode_llm_config)

    def get_textgrad_llm_config(self) -> LLMConfig:
        """The model that criticises, rewrites and judges."""
        return self.resolve_model(self.textgrad_llm_config)

    def models_in_use(self) -> list[LLMConfig]:
        return [self.get_episode_llm_config(), self.get_textgrad_llm_config()]

    @model_validator(mode="before")
    @classmethod
    def _is_about_data(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        others = [key for key in values if key not in cls.model_fields]
        for key in filter(_INSTEAD.__contains__, others):
            raise SettingError(key, f"counts episodes. On a dataset, set {_INSTEAD[key]}")
        for key in TextGradConfig.known_keys({}):
            if key in others:
                raise SettingError(
                    key,
                    "is for TextGrad in an environment, but dataset, metric or agents make this "
                    "run a chain on data. Leave it out, or start from the preset chain-textgrad",
                )
        needed = {
            "dataset": "a file of queries, or advice, capitals or sentiment",
            "metric": "exact, contains, regex, numeric, json_schema, judge or FILE.py:FUNCTION",
            "agents": f"names with their texts, {AGENTS_EXAMPLE}",
        }
        for key, what in needed.items():
            misspelt = any(nearest(other, [key]) for other in others)
            if values.get(key) is None and not misspelt:
                raise SettingError(key, f"is required for a chain: {what}")
        return values
