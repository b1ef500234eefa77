"""Settings that a config gives, and that its other settings leave nothing to do."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.base import Settings
from coachbox.configs.schemas.chain import ChainConfig
from coachbox.configs.schemas.evolution import EvolutionConfig
from coachbox.configs.schemas.llm import LLMRunConfig, choose_model
from coachbox.configs.schemas.textgrad import TextGradConfig

Case = tuple[object, str, Sequence[str]]
"""Whether it holds, the words that follow "has no effect", and the dotted keys that then idle."""

_FRAMES = ("stack_size", "frame_size")
_OF_AN_ACTOR = ("actor_temperature", "observation_resolution")
_OF_TRAINING = (
    *("model", "base_url", "llm_config", "episode_llm_config", "textgrad_llm_config"),
    *("budget_usd", "budget_tokens", "max_concurrency", "max_outage", "share_policy"),
    *("prompts_dir", "paradigm", "critic_temperature", "reduce_gradients"),
    *("gate", "gate_episodes", "gate_singles", *_FRAMES, *_OF_AN_ACTOR),
)


def idle_among(settings: Settings, cases: Iterable[Case]) -> dict[str, str]:
    """Each key that idles and is not at its default, with the reason of its first case."""
    reasons: dict[str, str] = {}
    for holds, reason, keys in cases:
        for key in keys:
            if holds and _is_changed(settings, key):
                reasons.setdefault(key, reason)
    return reasons


def idle_settings(config: LLMRunConfig) -> dict[str, str]:
    """Those of a run that calls models. PPO's depend on its environment, so it finds its own."""
    cases: list[Case] = []
    if isinstance(config, TextGradConfig):
        cases = _of_a_team(config)
    elif isinstance(config, ChainConfig):
        cases = _of_a_chain(config)
    elif isinstance(config, EvolutionConfig):
        cases = _of_an_evolution(config)
    overruled = (_model_is_overruled(config), "since other keys name the models", ("model",))
    return idle_among(config, [*cases, overruled])


def _of_a_team(config: TextGradConfig) -> list[Case]:
    kind, sighted = config.agent_type, config.get_textgrad_llm_config().is_multimodal
    return [
        (kind == "rule", "with agent_type: rule, which trains nothing", _OF_TRAINING),
        (kind != "rule", "without agent_type: rule", ("rule_k", "rule_tau")),
        (kind == "compiled", "where rules act, and no model does", _OF_AN_ACTOR),
        (not sighted, "unless the critic's model is_multimodal", _FRAMES),
        (config.paradigm == "independent", "with paradigm: independent", _FRAMES),
        (not config.stack_size, "with stack_size: 0", ("frame_size",)),
        (not config.gate, "without the gate", ("gate_singles",)),
        (not config.gate and kind == "llm", "without the gate", ("gate_episodes",)),
        (
            kind != "compiled" and config.device != "cpu",
            "without agent_type: compiled",
            ("device",),
        ),
    ]


def _of_a_chain(config: ChainConfig) -> list[Case]:
    return [
        (not config.gate, "without the gate", ("gate_singles",)),
        (config.device != "cpu", "on a chain, which only calls models", ("device",)),
    ]


def _of_an_evolution(config: EvolutionConfig) -> list[Case]:
    params, metric = config.evolutionary, config.metric
    reflects = "guided" in params.mutations or (metric and metric.needs_model)
    threads = config.actor_critic.parallel_eval
    return [
        (not config.is_rated, "where no person rates", ("comparison_share",)),
        (metric, "beside a metric, which makes the test", ("test_comparisons",)),
        (not metric, "without a metric", ("validation_size",)),
        (not reflects, "without guided mutations or a judge", ("reflection_llm_config",)),
        (not config.reward_weights.lambda_safety, "with lambda_safety: 0", ("unsafe_patterns",)),
        (not threads, "without parallel_eval", ("actor_critic.max_workers",)),
        (not params.min_improvement, "with min_improvement: 0", ("evolutionary.patience",)),
        (
            not params.crossover_rate,
            "with crossover_rate: 0, since every child is then a mutation",
            ("evolutionary.mutation_rate",),
        ),
        (
            "examples" not in params.mutations,
            "without examples among the mutations",
            ("evolutionary.max_examples",),
        ),
    ]


def _model_is_overruled(config: LLMRunConfig) -> bool:
    with suppress(ConfigError):  # Its JSON file may be gone, and have become `llm_config`.
        named = choose_model(config.model, config.base_url).model_string
        return all(model.model_string != named for model in config.models_in_use())
    return False


def _is_changed(settings: Settings, key: str) -> bool:
    group, _, inner = key.partition(".")
    if inner:
        return _is_changed(getattr(settings, group), inner)
    return bool(getattr(settings, key) != type(settings).model_fields[key].default)
