"""From what the user typed to players, and the environment in which they are to play."""

import os
import warnings
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from coachbox.configs import ConfigError, EnvConfig, Pistonball
from coachbox.configs.differences import differences
from coachbox.configs.loading.layers import Layer, assignment_layer
from coachbox.configs.loading.loader import resolve_env
from coachbox.configs.schemas.base import checked_device
from coachbox.configs.schemas.envs.lookup import ENV_CHOICES
from coachbox.configs.suggestions import nearest
from coachbox.envs import is_jax_env
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.checkpoints import Checkpoint
from coachbox.runlog.storage.directory import is_run, runs_folder
from coachbox.trainers.devices import start_jax
from coachbox.trainers.policies import PolicySource
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES
from coachbox.trainers.policies.loading import find_checkpoint, policy_of, read_policy, server_of
from coachbox.trainers.policies.model_overrides import ModelOverrides
from coachbox.trainers.trust import require_trust


@dataclass(frozen=True)
class Player:
    """A policy, under the name that the user gave."""

    name: str
    source: PolicySource
    saved: Checkpoint | None = None


@dataclass(frozen=True)
class PlayerSetup:
    """The flags that `eval`, `battle` and `play` share."""

    verb: str
    """How an error tells the user to repeat the command."""
    env_id: str | None
    assignments: Sequence[str]
    device: str
    trust: bool
    runs_dir: Path | None
    overrides: ModelOverrides = field(default_factory=ModelOverrides)
    warn: Callable[[str], None] = warnings.warn

    def players(self, *names: str | None) -> list[Player]:
        """Those that are named. None of their code has run yet."""
        return [self.player(name, self.checkpoint(name)) for name in names if name is not None]

    def checkpoint(self, name: str) -> Checkpoint | None:
        """What a run or a checkpoint file holds. Any other name has none."""
        folder = runs_folder(self.runs_dir)
        is_archive = os.path.isfile(name) and zipfile.is_zipfile(name)  # noqa: PTH113
        is_saved = is_run(folder / name) or is_run(Path(name)) or is_archive
        if name in BUILTIN_POLICIES or not is_saved:
            return None
        return find_checkpoint(name, folder, self.warn)

    def player(self, name: str, saved: Checkpoint | None, spent: Usage | None = None) -> Player:
        """A model that acts for it follows the overrides, within what `spent` leaves."""
        if saved is None:
            return Player(name, read_policy(name, self.runs_dir, self.warn))
        return Player(name, policy_of(self.overrides.applied(saved, spent or Usage()), name), saved)

    def environment(self, players: Sequence[Player], alike: int = 0) -> EnvConfig:
        """The players' own unless the flags differ, once it is safe and ready to be played.

        The first `alike` are to be compared, so only the flags may choose among their settings.
        """
        typed = self._typed_id()
        owner, own = self._home_of(players, typed)
        base = Layer(owner, own.to_dict()) if own else Layer("--env", {"env_id": typed})
        env = self._with_assignments(base)
        is_typed = typed and env.code == resolve_env([Layer("--env", {"env_id": typed})]).code
        if env.code and own and env.code == own.code and not is_typed:
            self.require_trust([env.code], owner)
        if alike and not typed:
            self._require_alike(players[:alike], env)
        for name, other in self._homes(players, typed):
            if self._with_assignments(Layer(name, other.to_dict())) != env:
                self.warn(f"{name} had other settings of {env.env_id}. Those of {owner} hold.")
        self.prepare(players, [env])
        return env

    def suite(self, name: str, players: Sequence[Player]) -> dict[str, EnvConfig]:
        """The variants of a suite, ready to be played."""
        from coachbox.envs.suites import SUITES

        if self._typed_id():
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

    def _typed_id(self) -> str | None:
        """The id that `--env` or `--set env_id=` gives."""
        flag = [Layer("--env", {"env_id": self.env_id})] if self.env_id else []
        for layer in reversed([*flag, *map(assignment_layer, self.assignments)]):
            if "env_id" in layer.values:
                only_id = Layer(layer.source, {"env_id": layer.values["env_id"]})
                return resolve_env([only_id]).env_id
        return None

    def _require_alike(self, players: Sequence[Player], env: EnvConfig) -> None:
        homes = dict(self._homes([one for one in players if one.saved], None))
        settled = [
            self._with_assignments(Layer(name, own.to_dict())) for name, own in homes.items()
        ]
        for key, values in differences([own.to_dict() for own in settled]).items():
            (first, ours), *others = zip(homes, values, strict=True)
            name, theirs = next(pair for pair in others if pair[1] != ours)
            raise ConfigError(
                f"{first} has {key}={ours}, and {name} {key}={theirs}. Choose with --set "
                f"{key}=VALUE, or give all the first one's settings with --env {env.env_id}."
            )

    def _homes(self, players: Sequence[Player], typed: str | None) -> list[tuple[str, EnvConfig]]:
        trained = [one for one in players if one.source.checkpoint and one.source.env]
        homes = [(one.name, one.source.env) for one in trained or players if one.source.env]
        return [(name, env) for name, env in homes if typed in (None, env.env_id)]

    def _home_of(
        self, players: Sequence[Player], typed: str | None
    ) -> tuple[str, EnvConfig | None]:
        """The player whose settings of the environment hold, and those, if any player's do."""
        homes = self._homes(players, typed)
        if typed and not homes:
            return "", None
        if not homes:
            who = players[0].name if players else "play"
            raise ConfigError(f"{who} needs an environment. Add --env with {ENV_CHOICES}.")
        (owner, own), *others = homes
        for name, env in others:
            if env.env_id != own.env_id:
                raise ConfigError(
                    f"{owner} was made for {own.env_id}, and {name} for {env.env_id}. "
                    "Choose policies for one environment, or name one that suits all with --env."
                )
        return owner, own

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
            private = self.trust or any(env.code for env in envs)
            server = server_of(player.source) if private else ()
            self.require_trust([*player.source.code, *server], player.name)
        if any(player.source.needs_jax for player in players) or any(map(_may_use_jax, envs)):
            start_jax(device, self.warn)


def _may_use_jax(env: EnvConfig) -> bool:
    # The user's code may make arrays as it loads, and by then JAX must have its device.
    return bool(env.code) or (not isinstance(env, Pistonball) and is_jax_env(env))
