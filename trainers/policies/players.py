"""Turning a command's flags into players, and the environment in which they play."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from coachbox.configs import ConfigError, EnvConfig, Pistonball
from coachbox.configs.differences import differences
from coachbox.configs.loading.layers import Layer, assignment_layer
from coachbox.configs.loading.loader import resolve_env
from coachbox.configs.schemas.base import checked_device
from coachbox.configs.schemas.envs.builtin import SUITES
from coachbox.configs.schemas.envs.lookup import ENV_CHOICES
from coachbox.configs.suggestions import nearest
from coachbox.envs import is_jax_env
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.checkpoints import Checkpoint
from coachbox.runlog.storage.directory import runs_folder
from coachbox.trainers.devices import start_jax
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES
from coachbox.trainers.policies.loading import Found, find_policy, policy_of, server_of
from coachbox.trainers.policies.model_overrides import ModelOverrides
from coachbox.trainers.policies.policy import PolicySource
from coachbox.trainers.trust import require_trust

_OwnEnvs = list[tuple[str, EnvConfig]]
_ONLY_IN_TRAINING = ("reward_shaping", "auto_pass", "resign_at", "even_decks")


@dataclass(frozen=True)
class Player:
    """A policy, under the name that the user gave."""

    name: str
    source: PolicySource
    saved: Checkpoint | None = None

    @classmethod
    def builtin(cls, name: str) -> "Player":
        return cls(name, BUILTIN_POLICIES[name])


@dataclass(frozen=True)
class PlayerSetup:
    """Loads players and chooses their environment, by the flags of `eval`, `battle` and `play`."""

    verb: str
    """The command, as a refusal words it: `If you trust it, VERB with --trust`."""
    env_id: str | None = None
    assignments: Sequence[str] = ()
    device: str = "cpu"
    trust: bool = False
    runs_dir: Path | None = None
    overrides: ModelOverrides = field(default_factory=ModelOverrides)
    warn: Callable[[str], None] = warnings.warn

    def players(self, *names: str | None) -> list[Player]:
        """Load the players that are named, without running any of their code."""
        return [self.player(name, self.find(name)) for name in names if name is not None]

    def find(self, name: str) -> Found:
        return find_policy(name, runs_folder(self.runs_dir), self.warn)

    def player(self, name: str, found: Found, spent: Usage | None = None) -> Player:
        """Load one player. If a model acts for it, that gets the budget that `spent` leaves."""
        if isinstance(found, Checkpoint):
            checkpoint = self.overrides.applied(found, spent or Usage())
            return Player(name, policy_of(checkpoint, name), found)
        return Player(name, policy_of(found, name, self.warn))

    def environment(self, players: Sequence[Player], alike: int = 0) -> EnvConfig:
        """Choose the environment, and `prepare` to play it.

        It is the one that the players were made for, as changed by the flags. The first `alike`
        players are to be compared, so if their settings differ, a flag must choose.
        """
        named = self._named_env()
        own_envs = _own_envs(players, named)
        if own_envs:
            env = self._first_own_env(own_envs, named)
        elif named:
            env = self._with_assignments(Layer("--env", {"env_id": named.env_id}))
        else:
            who = players[0].name if players else "play"
            raise ConfigError(f"{who} needs an environment. Add --env with {ENV_CHOICES}.")
        if not named:
            self._require_alike([player for player in players[:alike] if player.saved], env)
        for name, own in own_envs:
            if as_played(self._with_assignments(Layer(name, own.to_dict()))) != as_played(env):
                owner = own_envs[0][0]
                self.warn(f"{name} had other settings of {env.env_id}. Those of {owner} hold.")
        self.prepare(players, [env])
        return env

    def suite(self, name: str, players: Sequence[Player]) -> dict[str, EnvConfig]:
        """The environment of each variant of a suite, prepared to be played."""
        if self._named_env():
            raise ConfigError("Give either --env or --env-suite.")
        if name not in SUITES:
            hint = f" Did you mean {match}?" if (match := nearest(name, SUITES)) else ""
            raise ConfigError(f"--env-suite should be {' or '.join(SUITES)}, not {name!r}.{hint}")
        variants = {
            variant: self._with_assignments(
                Layer(f"variant {variant}", env.to_dict()), f"--set, in variant {variant}"
            )
            for variant, env in SUITES[name].items()
        }
        self.prepare(players, list(variants.values()))
        return variants

    def _named_env(self) -> EnvConfig | None:
        """The environment that `--env` or `--set env_id=` names, with its default settings."""
        flag = [Layer("--env", {"env_id": self.env_id})] if self.env_id else []
        for layer in reversed([*flag, *map(assignment_layer, self.assignments)]):
            if "env_id" in layer.values:
                return resolve_env([Layer(layer.source, {"env_id": layer.values["env_id"]})])
        return None

    def _first_own_env(self, own_envs: _OwnEnvs, named: EnvConfig | None) -> EnvConfig:
        """The first player's environment. Its code needs trust, unless the user named it too."""
        owner, own = own_envs[0]
        for name, other in own_envs:
            if other.env_id != own.env_id:
                raise ConfigError(
                    f"{owner} was made for {own.env_id}, and {name} for {other.env_id}. "
                    "Choose policies for one environment, or name one that suits all with --env."
                )
        env = self._with_assignments(Layer(owner, own.to_dict()))
        theirs = [code for code in env.needs_trust if code in own.needs_trust]
        if any("wrappers" in assignment_layer(one).values for one in self.assignments):
            theirs = [code for code in theirs if code == env.code]
        self.require_trust([code for code in theirs if not (named and code == named.code)], owner)
        return env

    def _require_alike(self, players: Sequence[Player], env: EnvConfig) -> None:
        settings = {
            name: as_played(self._with_assignments(Layer(name, own.to_dict())))
            for name, own in _own_envs(players, None)
        }
        for key, values in differences(list(settings.values())).items():
            (first, ours), *others = zip(settings, values, strict=True)
            name, theirs = next(pair for pair in others if pair[1] != ours)
            raise ConfigError(
                f"{first} has {key}={ours}, and {name} {key}={theirs}. Choose with --set "
                f"{key}=VALUE, or give all the first one's settings with --env {env.env_id}."
            )

    def _with_assignments(self, base: Layer, source: str = "--set") -> EnvConfig:
        layers = (Layer(source, assignment_layer(one).values) for one in self.assignments)
        return resolve_env([base, *layers])

    def require_trust(self, code: Sequence[str], holder: str) -> None:
        """Refuse someone else's code without `--trust`."""
        require_trust(code, holder, self.verb, trust=self.trust)

    def prepare(self, players: Sequence[Player], envs: Sequence[EnvConfig]) -> None:
        """Check that the players' code is trusted, and give JAX its device if anything uses it."""
        try:
            device = checked_device(self.device)
        except ValueError as error:
            raise ConfigError(f"--device {error}, not {self.device!r}.") from None
        for player in players:
            private = self.trust or any(env.needs_trust for env in envs)
            server = server_of(player.source) if private else ()
            self.require_trust([*player.source.code, *server], player.name)
        if any(player.source.needs_jax for player in players) or any(map(_may_use_jax, envs)):
            start_jax(device, self.warn)


def as_played(env: EnvConfig) -> dict[str, object]:
    """An environment's settings, without those that only training reads."""
    return {key: value for key, value in env.to_dict().items() if key not in _ONLY_IN_TRAINING}


def _own_envs(players: Sequence[Player], named: EnvConfig | None) -> _OwnEnvs:
    """The environments that players were made for. A built-in player yields to a trained one."""
    trained = [one for one in players if one.source.checkpoint and one.source.env]
    own = [(one.name, one.source.env) for one in trained or players if one.source.env]
    return [(name, env) for name, env in own if not named or env.env_id == named.env_id]


def _may_use_jax(env: EnvConfig) -> bool:
    # The user's code may make arrays as it loads, and by then JAX must have its device.
    return bool(env.needs_trust) or (not isinstance(env, Pistonball) and is_jax_env(env))
