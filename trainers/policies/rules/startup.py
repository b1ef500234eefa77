"""Choosing where rules are measured."""

from collections.abc import Callable

from coachbox.configs import EnvConfig
from coachbox.envs import EnvSpec, is_jax_env
from coachbox.trainers.policies.rules.evaluators import RuleEvaluator
from coachbox.trainers.policies.rules.host_evaluator import HostRuleEvaluator
from coachbox.trainers.policies.rules.jax_evaluator import JaxRuleEvaluator


def rule_evaluator(env: EnvConfig, spec: EnvSpec, check: Callable[[], None]) -> RuleEvaluator:
    """The fastest evaluator for an environment. It must be closed."""
    return (JaxRuleEvaluator if is_jax_env(env) else HostRuleEvaluator)(env, spec, check)


def device_for_rules(device: str) -> str:
    """The CPU, unless the user names another. So few episodes at once leave a GPU idle."""
    return "cpu" if device == "auto" else device
