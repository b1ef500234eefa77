"""The policy file: every agent's text after every iteration, in LangMARL's format."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from coachbox.configs import ConfigError, Pistonball
from coachbox.configs.loading.files import read_json
from coachbox.envs import Briefing
from coachbox.envs.pistonball.world import briefing as pistonball_briefing
from coachbox.runlog.storage.atomic import write_atomically

MAX_BYTES = 100_000_000
_ITERATION = re.compile(r"iteration_(0|[1-9][0-9]{0,8})")


class PolicyManager:
    """Reads a policy file, or starts one with the default policies. Iterations are only added."""

    def __init__(
        self,
        policy_path: Path | str,
        num_agents: int = 20,
        *,
        briefing: Briefing | None = None,
        data: dict[str, Any] | None = None,
    ) -> None:
        """`briefing` names the agents, if the environment is not Pistonball.

        `data` replaces what the file holds. With `{}` the history starts anew.
        """
        self.policy_path = Path(policy_path)
        briefing = briefing or pistonball_briefing(Pistonball(num_pistons=num_agents))
        self._names = briefing.agent_names
        self.data: dict[str, Any] = {"current_iteration": 0, "policies": {}}
        """The file's contents, with whatever else it holds."""
        if data:
            self.data = _checked(data, self.policy_path)
        elif data is None and self.policy_path.exists():
            stored = read_json(self.policy_path, str(policy_path), MAX_BYTES)
            self.data = _checked(stored, self.policy_path)
        else:
            self.set_iteration(0, dict.fromkeys(self._names, briefing.starting_policy))

    @property
    def current_iteration(self) -> int:
        """The iteration whose policies are in force."""
        return int(self.data["current_iteration"])

    def get_current_policies(self) -> dict[str, str]:
        """Each agent's text in the current iteration."""
        return self.load_specific_iteration(self.current_iteration)

    def load_specific_iteration(self, iteration: int) -> dict[str, str]:
        """Each agent's text in an iteration. One text that all agents share suits any team."""
        key, entries = f"iteration_{iteration}", _iterations(self.data)
        if iteration not in entries:
            held = ", ".join(map(str, entries))
            raise ConfigError(f"{self.policy_path}: has no {key}. Its iterations are {held}.")
        texts = _texts(entries[iteration], f"{self.policy_path}: {key}")
        if len(distinct := set(texts.values())) == 1:
            return dict.fromkeys(self._names, distinct.pop())
        if texts.keys() != set(self._names):
            odd = min(texts.keys() ^ set(self._names))
            raise ConfigError(
                f"{self.policy_path}: {key} has different policies for {len(texts)} agents, and "
                f"this team of {len(self._names)} {'lacks' if odd in texts else 'also has'} {odd}. "
                "Use the same team, or another file."
            )
        return {name: texts[name] for name in self._names}

    def save_updated_policies(
        self, agent_policies: Mapping[str, str], stats: Mapping[str, Any] | None = None
    ) -> None:
        """Add an iteration after the last, make it current, and write the file."""
        if not agent_policies.keys() >= set(self._names):
            agent_policies = self.get_current_policies() | dict(agent_policies)
        self.set_iteration(max(_iterations(self.data)) + 1, agent_policies, stats)
        self.write()

    def get_training_history(self) -> list[dict[str, Any]]:
        """The statistics of the iterations that have any, in order."""
        entries = _iterations(self.data).values()
        return [entry["training_stats"] for entry in entries if entry.get("training_stats")]

    def write(self, path: Path | None = None) -> None:
        """Write the file, or a copy of it."""
        path = (path or self.policy_path).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, (json.dumps(self.data, indent=2) + "\n").encode())

    def continues(self, other: "PolicyManager") -> bool:
        """Whether this history holds all of another, so that writing over that loses nothing."""
        ours = self.data["policies"]
        return all(ours.get(key) == entry for key, entry in other.data["policies"].items())

    def set_iteration(
        self, number: int, texts: Mapping[str, str], stats: Mapping[str, Any] | None = None
    ) -> None:
        """Store an iteration's texts, and make it current."""
        entry = {
            "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
            "agent_policies": {name: {"policy": text} for name, text in texts.items()},
            "training_stats": None if stats is None else dict(stats),
        }
        policies = {**self.data["policies"], f"iteration_{number}": entry}
        self.data = {**self.data, "current_iteration": number, "policies": policies}


def _iterations(data: Any) -> dict[int, Any]:
    """The entry of each iteration by its number, in order. Empty for any other kind of file."""
    if not (isinstance(data, dict) and isinstance(policies := data.get("policies"), dict)):
        return {}
    keys = filter(None, map(_ITERATION.fullmatch, policies))
    return dict(sorted((int(key[1]), policies[key[0]]) for key in keys))


def _checked(data: Any, path: Path) -> dict[str, Any]:
    if not (entries := _iterations(data)):
        raise ConfigError(f"{path}: is not a policy file, which has policies.iteration_0 or later.")
    for number, entry in entries.items():
        if not isinstance(entry, dict):
            raise ConfigError(f"{path}: iteration_{number} should hold agent_policies.")
    current = str(data.get("current_iteration", max(entries))).strip().removesuffix(".0")
    if not current.isdecimal():
        raise ConfigError(f"{path}: current_iteration should be a whole number, not {current}.")
    return {**data, "current_iteration": int(current)}


def _texts(entry: Mapping[str, Any], where: str) -> dict[str, str]:
    """The texts of an iteration. Older files have one `team_policy`."""
    agents = entry.get("agent_policies") or {"team_policy": entry.get("team_policy")}
    if not isinstance(agents, dict):
        raise ConfigError(f"{where}: agent_policies should have a key for each agent.")
    texts = {}
    for name, agent in agents.items():
        text = agent.get("policy") if isinstance(agent, dict) else agent
        if not (isinstance(text, str) and text.strip()):
            raise ConfigError(f"{where}: {name} should have a policy, as text.")
        texts[name] = text.strip()
    return texts
