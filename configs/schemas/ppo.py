"""Settings of the PPO trainer."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from coachbox.configs.code import optional_path
from coachbox.configs.schemas.agents import AgentConfig
from coachbox.configs.schemas.base import (
    Changeable,
    Count,
    Fraction,
    InPlace,
    Integer,
    NonNegative,
    Positive,
    RunConfig,
    SettingError,
    Whole,
)
from coachbox.configs.schemas.envs.external import is_external
from coachbox.configs.schemas.envs.lookup import EnvRunConfig
from coachbox.configs.schemas.envs.ygopro import YGOPRO_ID
from coachbox.configs.schemas.preferences import PreferenceSettings

_AGENT_IN_FORMAT_1 = {"wide_bounds": "linear", "share": "all", "central_critic": None}
"""What a stored agent that lacks these keys was trained with."""
_CHOSEN = (
    *("local_num_envs", "num_steps", "num_minibatches", "update_epochs", "num_env_workers"),
    *("learning_rate", "anneal_lr", "gamma", "gae_lambda", "clip_coef", "ent_coef", "vf_coef"),
    *("max_grad_norm", "normalize_observations", "normalize_rewards"),
    *("log_interval", "eval_interval", "eval_temperature"),
)
_CHOSEN_IN_AGENT = (
    *("conv_layers", "shared_layers", "actor_layers", "critic_layers", "activation"),
    "log_std_init",
)
RULE_FILES = (".txt", ".rules", ".json")
_POLICY_FILES = (".flax_model", ".team", *RULE_FILES)


def _as_list(value: Any) -> Any:
    """Read `0` as `[0]`, and `0,1` as `[0, 1]`."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return [value] if isinstance(value, int) else value


def _without_repeats(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(values)) < len(values):
        raise ValueError("should name each only once")
    return values


def _as_policy(value: Any) -> Any:
    """Make a policy's path absolute. Leave the name of a run or a built-in player as it is."""
    is_path = "/" in str(value) or str(value).lower().endswith(_POLICY_FILES)
    return optional_path(value) if is_path or value == "" or isinstance(value, Path) else value


def _as_plain_agent(value: Any) -> Any:
    return dict(value) if isinstance(value, AgentConfig) else value


def nearest_divisor(number: int, wanted: int) -> int:
    """The divisor of a number, up to 4,096, that is nearest to `wanted`."""
    return min((n for n in range(1, 4097) if number % n == 0), key=lambda n: abs(n - wanted))


PolicyName = Annotated[str | None, BeforeValidator(_as_policy)]
_DeviceIds = Annotated[
    tuple[Annotated[Whole, Field(lt=256)], ...],
    BeforeValidator(_as_list),
    AfterValidator(_without_repeats),
]
_Players = Annotated[
    tuple[Literal["random", "greedy"], ...],
    BeforeValidator(_as_list),
    AfterValidator(_without_repeats),
]
_Opponents = Annotated[_Players, Field(min_length=1)]


class PPOConfig(EnvRunConfig):
    """A PPO run. A step is one action by every agent in one environment."""

    most_useful = (
        *("learning_rate", "total_timesteps", "anneal_lr", "ent_coef", "clip_coef"),
        *("eval_interval", "eval_episodes"),
    )

    trainer: Literal["ppo"] = "ppo"
    total_timesteps: Changeable[Count] = 1_000_000
    """Steps to train for, rounded down to whole updates (at least one)."""
    defaults: Literal["auto", "reference"] = Field("auto", exclude=True)
    """With `auto`, a new run chooses the settings that are left out, to suit its environment. With
    `reference` they are as in this table, which suits two-player games."""
    agent: Annotated[AgentConfig, BeforeValidator(_as_plain_agent)] = AgentConfig()
    """The networks: `mlp_agent`, `simple_cnn_agent`, `large_cnn_agent`, `nature_cnn_agent`,
    `RNNAgent`, `duel_agent`, or a group of keys."""
    checkpoint: Annotated[str | None, BeforeValidator(optional_path)] = None
    """A PPO run or checkpoint whose weights, normalisers and optimizer to start from. It
    excludes `init_from`."""
    init_from: PolicyName = None
    """A policy to imitate first. It takes whatever `coachbox eval` does."""
    embedding_file: Annotated[str | None, BeforeValidator(optional_path)] = None
    """In a card game, a file of vectors whose principal components initialise the cards'
    embedding."""

    reward: Literal["environment", "preferences"] = "environment"
    """With `preferences`, PPO learns from comparisons of clips, and the environment's reward is
    only charted."""
    preferences: Changeable[PreferenceSettings] = PreferenceSettings()
    """What is compared, and by whom."""
    ratings_from: Annotated[str | None, BeforeValidator(optional_path)] = None
    """A run, or its exported `comparisons.npz`, whose comparisons are learned from too."""

    local_num_envs: Count = 128
    """Environments for each actor, in each process."""
    num_steps: Count = 128
    """Steps of each environment in a rollout."""
    num_minibatches: Changeable[Count] = 64
    """Gradient steps in a pass over a rollout. With a recurrent agent, it must divide the number of
    environments."""
    update_epochs: Changeable[Count] = 1
    """Passes over each rollout."""

    learning_rate: InPlace[Positive] = 3e-4
    """Adam's step size. With `anneal_lr`, the rate that the schedule starts from."""
    anneal_lr: Changeable[bool] = False
    """Lower the learning rate linearly, to zero at `total_timesteps`, even if that is raised."""
    gamma: Fraction = 1.0
    """The discount for each of a player's own steps."""
    gae_lambda: Changeable[Fraction] = 0.95
    """The lambda of generalised advantage estimation."""
    clip_coef: Changeable[Positive] = 0.2
    """How far the probability ratio may move from 1 before it is clipped."""
    ent_coef: Changeable[NonNegative] = 0.01
    """Weight of the entropy bonus."""
    final_ent_coef: Changeable[NonNegative | None] = None
    """If given, `ent_coef` moves linearly to this at `total_timesteps`."""
    vf_coef: Changeable[NonNegative] = 1.0
    """Weight of the critic's loss."""
    clip_vloss: Changeable[bool] = False
    """Clip the critic's loss too, as CleanRL does."""
    vf_clip_coef: Changeable[Positive | None] = None
    """With `clip_vloss`, how far a value may move. By default, `clip_coef`."""
    target_kl: Changeable[Positive | None] = None
    """An update ends early after an epoch whose mean `approx_kl` is above this."""
    adam_eps: Changeable[Positive] = 1e-5
    """Adam's epsilon."""
    max_grad_norm: Changeable[Positive] = 1.0
    """Gradients are scaled down to this norm."""
    reward_scale: Positive = 1.0
    """Multiplies rewards for learning. Reported returns are never scaled."""
    normalize_advantages: Changeable[bool] = True
    """Standardise the advantages in each minibatch."""
    normalize_observations: bool = False
    """Standardise observations by running statistics, clipped at 10 deviations."""
    normalize_rewards: bool = False
    """Divide rewards by the running deviation of the discounted return, clipped at 10."""

    imitation_updates: Count = 1
    """Updates that imitate `init_from`. The teacher plays the first, and labels the network's own
    play in the others."""
    imitation_gradient_steps: Count = 128
    """Gradient steps in each imitation update, on 256 steps each."""
    imitation_noise: Annotated[Positive, Field(lt=1)] = 0.3
    """The share of randomness left in imitated actions, so that PPO can explore."""
    imitation_max_calls: Changeable[Count] = 2000
    """The most model calls that the teacher may make. Training then goes on without it."""
    budget_usd: Changeable[NonNegative | None] = None
    """A hard cap on the teacher's cost, in US dollars."""
    budget_tokens: Changeable[Whole | None] = None
    """A hard cap on the teacher's tokens."""

    league_share: Fraction = 0.0
    """In a game for two, the share of the games that are against the league, which holds earlier
    networks and `league_players`. With 0 there is no league."""
    league_players: _Players = ()
    """Built-in players in the league: `random`, `greedy` or both."""
    league_snapshots: Changeable[Annotated[Count, Field(le=50)]] = 12
    """How many times the network joins the league, at even intervals."""
    league_games: Changeable[Annotated[Integer, Field(ge=2)]] = 32
    """Games that rate a new member against each earlier one."""

    loop: Literal["auto", "fused", "actor_learner"] = "auto"
    """`fused` or `actor_learner`. `auto` is fused for environments in JAX."""
    policy_lag: Changeable[Annotated[Whole, Field(le=1)]] = 1
    """In the actor-learner loop, 1 plays the next rollout during each update. With 0 the actors
    wait for its weights, which is slower, and can learn more from each step."""
    num_actor_threads: Count = 1
    """Actors on each actor device."""
    num_env_workers: Changeable[Whole] = 1
    """Processes that step each actor's environments. 0 uses the run's own process, for debugging,
    with no timeout."""
    act_in_workers: Changeable[bool | None] = None
    """Let workers choose actions on the CPU. By default they do, unless the network is so large
    that a GPU is faster."""
    env_timeout: Changeable[Positive] = 600.0
    """Seconds after which a worker's step counts as hung."""
    actor_device_ids: Changeable[_DeviceIds] = ()
    """The devices that choose actions. By default, the first learner."""
    learner_device_ids: Changeable[_DeviceIds] = ()
    """The devices that share each gradient. By default, `device`."""
    num_processes: Count = 1
    """Processes that train together, usually one for each machine."""

    log_interval: InPlace[Count] = 10
    """Updates between chart points."""
    eval_interval: InPlace[Count] = 100
    """Updates between evaluations."""
    eval_episodes: InPlace[Count] = 16
    """Episodes in each evaluation."""
    eval_opponents: _Opponents = ("random",)
    """In a game, `random`, `greedy` or both. The first gives the score."""
    eval_temperature: NonNegative = 1.0
    """When scored, 1 samples actions as in training, and 0 takes the likeliest."""
    save_interval: InPlace[Count] = 400
    """Updates between checkpoints. A run also saves every two minutes."""
    score_episodes: Changeable[Count] = 32
    """Episodes for the final and the baseline score."""

    @property
    def num_actors(self) -> int:
        """Threads that collect experience in one process."""
        return self.num_actor_threads * max(1, len(self.actor_device_ids))

    @property
    def num_envs(self) -> int:
        """Environments in the whole run."""
        return self.local_num_envs * self.num_actors * self.num_processes

    @property
    def batch_size(self) -> int:
        """Steps in one rollout of every environment."""
        return self.num_envs * self.num_steps

    @property
    def minibatch_size(self) -> int:
        """Steps in one minibatch."""
        return self.batch_size // self.num_minibatches

    @property
    def num_updates(self) -> int:
        """Rollouts in the whole run."""
        return max(1, self.total_timesteps // self.batch_size)

    @property
    def chosen_keys(self) -> tuple[str, ...]:
        """The dotted keys that a new run chooses to suit its environment."""
        if self.defaults == "reference":
            return ()
        return (
            *(key for key in _CHOSEN if key not in self.model_fields_set),
            *(f"agent.{key}" for key in _CHOSEN_IN_AGENT if key not in self.agent.model_fields_set),
            *({"atari"} & type(self.env).model_fields.keys() - self.env.model_fields_set),
        )

    @property
    def open_keys(self) -> tuple[str, ...]:
        """Those, and the keys whose defaults give way to an older run's values."""
        newer = (f"agent.{key}" for key in _AGENT_IN_FORMAT_1)
        return (*self.chosen_keys, *(key for key in newer if not self.given([key])))

    @property
    def needs_trust(self) -> tuple[str, ...]:
        rater = [self.preferences.rater] if self.preferences.rater else []
        return (*super().needs_trust, *self.agent.code, *rater)

    @property
    def is_rated(self) -> bool:
        asks = self.preferences.comparisons and not self.preferences.rater
        return self.reward == "preferences" and bool(asks)

    def to_open_dict(self) -> dict[str, Any]:
        values = self.to_dict()
        for key in self.chosen_keys:
            group, _, name = key.rpartition(".")
            del (values[group] if group else values)[name]
        return values

    @classmethod
    def migrated(cls, stored: dict[str, Any]) -> dict[str, Any]:
        agent, env_id = stored.get("agent"), str(stored.get("env_id"))
        if env_id == YGOPRO_ID and isinstance(agent, dict):
            agent = {"card_numbers": False} | agent  # ygoenv gave it none.
            stored = stored | {"agent": agent}
        if not isinstance(agent, dict) or "share" in agent or not is_external(env_id):
            return stored
        env_id = env_id.removeprefix("gymnax:")  # That only imported gymnax, for Gymnasium's id.
        return stored | {"agent": _AGENT_IN_FORMAT_1 | agent, "env_id": env_id}

    def is_over_at(self, step: int) -> bool:
        return step >= self.num_updates * self.batch_size

    def losses(self, new: RunConfig) -> list[str]:
        lost = super().losses(new)
        # Such a jump is probably a typing error, such as 1e4 for 1e-4.
        if isinstance(new, PPOConfig) and (ratio := new.learning_rate / self.learning_rate) > 10.5:
            lost.append(f"A rate {ratio:,.0f} times as high may undo what the policy has learned.")
        return lost

    def needs_new_process(self, new: RunConfig) -> bool:
        keys = ("device", "track", "actor_device_ids", "learner_device_ids")
        return self.num_processes > 1 or any(getattr(self, k) != getattr(new, k) for k in keys)

    def fixed_facts(self) -> dict[str, int]:
        return {"the number of actors": self.num_actors}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.init_from and self.checkpoint:
            raise SettingError(
                "init_from",
                "can't stand beside checkpoint. Keep init_from to have new networks imitate a "
                "policy, or checkpoint to go on from a PPO run's own weights",
            )
        self._check_preferences()
        learners = max(1, len(self.learner_device_ids))
        if self.local_num_envs * self.num_actors % learners:
            raise SettingError(
                "local_num_envs", f"should be a multiple of the {learners} learner devices"
            )
        if ":" in self.device and (self.actor_device_ids or self.learner_device_ids):
            raise SettingError("device", "should be gpu, without a number, beside device ids")
        if self.act_in_workers and (self.actor_device_ids or not self.num_env_workers):
            raise SettingError("act_in_workers", "needs num_env_workers, and no actor_device_ids")
        envs = self.local_num_envs * self.num_actors // learners
        if self.agent.recurrent:  # It learns from whole sequences.
            units, what = envs, "environments, since the agent is recurrent"
        else:
            units, what = envs * self.num_steps, "steps of a rollout (local_num_envs x num_steps)"
        if "num_minibatches" in self.chosen_keys:
            most = units if self.agent.recurrent else max(1, units // 2)
            vars(self)["num_minibatches"] = nearest_divisor(units, min(self.num_minibatches, most))
        if units % self.num_minibatches:
            whose = "each learner device's" if learners > 1 else "the"
            raise SettingError(
                "num_minibatches",
                f"should divide {whose} {units} {what}, and {self.num_minibatches} does not. "
                f"The nearest valid value is {nearest_divisor(units, self.num_minibatches)}",
            )
        if self.minibatch_size == 1 and self.normalize_advantages:
            raise SettingError(
                "num_minibatches", "should leave several steps in each, to normalise"
            )
        if self.batch_size >= 2**31:
            raise SettingError("num_steps", "times the environments should stay below 2 billion")
        return self

    def _check_preferences(self) -> None:
        if self.reward == "environment":
            for key in self.given(["preferences", "ratings_from"]):
                raise SettingError(key, "needs reward: preferences")
        elif self.num_processes > 1:
            raise SettingError("num_processes", "should be 1 with reward: preferences")
        elif not (self.preferences.comparisons or self.ratings_from):
            raise SettingError("preferences.comparisons", "should be above 0 without ratings_from")
