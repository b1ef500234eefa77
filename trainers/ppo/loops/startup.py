"""Starting a run's devices, and choosing its loop."""

from collections.abc import Callable

from gymnasium.spaces import Box

from coachbox.configs import ConfigError, PPOConfig
from coachbox.configs.schemas.base import IdleCase
from coachbox.envs import is_jax_env
from coachbox.trainers.devices import start_jax
from coachbox.trainers.ppo.loops.actor_learner import ActorLearnerLoop
from coachbox.trainers.ppo.loops.base import Loop
from coachbox.trainers.ppo.loops.fused import FusedLoop
from coachbox.trainers.ppo.networks.agent import Agent

_CARD_SETTINGS = (
    "agent.embedding_size",
    "agent.row_size",
    "agent.option_size",
    "agent.amount_scale",
    "agent.card_numbers",
)
_CONTINUOUS_SETTINGS = ("agent.log_std_init", "agent.state_dependent_std", "agent.squash")
_ACTOR_SETTINGS = ("num_env_workers", "act_in_workers", "env_timeout", "policy_lag")
_LEAGUE_SETTINGS = ("league_players", "league_snapshots", "league_games")
_IMITATION_SETTINGS = (
    *("imitation_updates", "imitation_gradient_steps", "imitation_noise", "imitation_max_calls"),
    *("budget_usd", "budget_tokens"),
)


def start_devices(config: PPOConfig, warn: Callable[[str], None]) -> str:
    """Start JAX on a run's devices, and say what they are."""
    ids = config.learner_device_ids or ((0,) if config.actor_device_ids else ())
    kind = start_jax(config.device, warn, (*ids, *config.actor_device_ids))
    learners = config.num_processes * max(1, len(ids))
    return f"{learners} x {kind}" if learners > 1 else kind


def open_loop(config: PPOConfig, check: Callable[[], None]) -> Loop:
    """The loop that the config names, or else the one that suits its environment."""
    if config.loop != "actor_learner" and is_jax_env(config.env):
        return FusedLoop(config)
    if config.loop == "fused":
        raise ConfigError(f"loop: {config.env_id} is not written in JAX, so it can't be fused.")
    return ActorLearnerLoop(config, check)


def idle_settings(config: PPOConfig, loop: Loop) -> dict[str, str]:
    """The settings that were given and that nothing will read, each with the reason."""
    agent, spec, in_jax = config.agent, loop.env.spec, isinstance(loop, FusedLoop)
    reads_tables = Agent(agent, spec).reads_tables
    cases: list[IdleCase] = [
        (in_jax, "in the fused loop", _ACTOR_SETTINGS),
        (not config.num_env_workers, "with num_env_workers: 0", ("env_timeout",)),
        (spec.seats == 1, "outside a game", ("eval_opponents",)),
        (not config.league_share, "without league_share", _LEAGUE_SETTINGS),
        (config.checkpoint, "beside checkpoint, which has its own", ("embedding_file",)),
        (not config.init_from, "without init_from", _IMITATION_SETTINGS),
        (not reads_tables, "where no cards are read", _CARD_SETTINGS),
        (reads_tables, "where cards are read", ("agent.scale_inputs",)),
        (config.normalize_observations, "beside normalize_observations", ("agent.scale_inputs",)),
        (not config.clip_vloss, "without clip_vloss", ("vf_clip_coef",)),
        (not isinstance(spec.action_space, Box), "on discrete actions", _CONTINUOUS_SETTINGS),
        (not agent.rnn, "without agent.rnn", ("agent.rnn_size",)),
        (agent.encoder, "beside agent.encoder", ("agent.conv_layers", "agent.shared_layers")),
        (agent.actor, "beside agent.actor", ("agent.actor_layers",)),
        (agent.critic, "beside agent.critic", ("agent.critic_layers",)),
    ]
    return config.idle_among(cases)
