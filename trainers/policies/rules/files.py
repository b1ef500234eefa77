"""Reading a file of rules as a player, whether a person or `export` wrote it."""

import re
from functools import cache
from pathlib import Path
from string import digits
from typing import Any

from coachbox.configs import ConfigError
from coachbox.configs.loading.json_text import parse_json
from coachbox.configs.loading.reading import as_text, read_bytes
from coachbox.configs.schemas.ppo import RULE_FILES
from coachbox.configs.suggestions import one_of
from coachbox.envs import EnvSpec
from coachbox.runlog.errors import Warn
from coachbox.trainers.policies.policy import PolicySource
from coachbox.trainers.policies.rules.english import is_english, read_english
from coachbox.trainers.policies.rules.language import RuleError, Rules, briefing_of, parse_rules
from coachbox.trainers.policies.rules.table import RulePolicy

MAX_BYTES = 1_000_000

_HEADING = re.compile(r"#+\s*(\w+(?:\s*,\s*\w+)*):?")

_Blocks = dict[tuple[str, ...], list[str]]
"""Lines of rules, by the agents that they are for. Those for everyone else are under `()`."""


def is_rules_file(path: Path) -> bool:
    """Whether a file is to be read as rules, and not as a checkpoint."""
    return path.suffix.lower() in RULE_FILES and path.is_file()


def rules_from_file(path: Path, warn: Warn) -> PolicySource:
    """Read rules, one a line, for all agents or in blocks under `# NAME, NAME`.

    A `.json` file is read as an exported `agents.json`. No file names an environment.
    """
    text = as_text(read_bytes(path, str(path), MAX_BYTES), str(path))
    listed = _json_blocks(text, path) if path.suffix.lower() == ".json" else None
    warn_once = cache(warn)

    def create(spec: EnvSpec) -> RulePolicy:
        try:
            names = briefing_of(spec).agent_names
            blocks, words = (listed, {}) if listed else _text_blocks(text, names)
            team = _team(blocks, names, spec)
        except RuleError as error:
            raise ConfigError(f"{path}: {str(error).removesuffix('.')}.") from None
        if any(_disagree(words[key], blocks[key], spec) for key in words):
            warn_once(f"{path}: the lines under `Rules:` count, and the words above them differ.")
        return RulePolicy(team, spec)

    return PolicySource(env=None, create=create)


def _json_blocks(text: str, path: Path) -> _Blocks:
    agents = parse_json(text, str(path))
    try:
        blocks: _Blocks = {(name,): _lines_of(one["rules"]) for name, one in agents.items()}
    except (TypeError, LookupError, AttributeError):
        blocks = {}
    if not blocks:
        raise ConfigError(
            f"{path} should hold the rules of each agent, as an exported agents.json does. "
            "For a text that a model acts on, give its run."
        )
    return blocks


def _lines_of(rules: Any) -> list[str]:
    return rules.splitlines() if isinstance(rules, str) else list(map(str, rules))


def _text_blocks(text: str, agents: tuple[str, ...]) -> tuple[_Blocks, _Blocks]:
    """Split a file into each heading's rules, and the English that stands above any `Rules:`."""
    blocks: _Blocks = {(): []}
    words: _Blocks = {}
    owners: tuple[str, ...] = ()
    for line in text.splitlines():
        if names := _named_by(line, agents):
            blocks.setdefault(owners := names, [])
        elif line.strip().lower() == "rules:":
            words[owners], blocks[owners] = blocks[owners], []
        elif line.partition("#")[0].strip():
            blocks[owners].append(line)
    if not blocks[()] and len(blocks) > 1:
        del blocks[()]
        words.pop((), None)
    return blocks, words


def _parsed(lines: list[str], spec: EnvSpec) -> Rules:
    text = "\n".join(lines)
    return read_english(text, spec) if is_english(text) else parse_rules(lines, spec)


def _disagree(words: list[str], rules: list[str], spec: EnvSpec) -> bool:
    """Whether the English differs from the rules. Free prose can't be checked, and passes."""
    try:
        return is_english("\n".join(words)) and _parsed(words, spec) != _parsed(rules, spec)
    except RuleError:
        return True


def _named_by(line: str, agents: tuple[str, ...]) -> tuple[str, ...]:
    """The agents that a heading names, even beyond this team's size. Other comments name none."""
    match = _HEADING.fullmatch(line.strip())
    spellings = {agent.lower(): agent for agent in agents}
    words = re.findall(r"\w+", match[1].lower()) if match else []
    kinds = {agent.rstrip(digits) for agent in spellings}
    is_heading = any(word.rstrip(digits) in kinds for word in words)
    return tuple(spellings.get(word, word) for word in words) if is_heading else ()


def _team(blocks: _Blocks, agents: tuple[str, ...], spec: EnvSpec) -> list[Rules]:
    """Each agent's rules. If all share the same, they suit a team of any size."""
    parsed = {names: _parsed(lines, spec) for names, lines in blocks.items()}
    if len(shared := set(parsed.values())) == 1:
        return [*shared] * len(agents)
    own: dict[str, Rules] = {}
    for names, rules in parsed.items():
        for name in names:
            if own.setdefault(name, rules) != rules:
                raise RuleError(f"{name} has different rules under two headings. Keep it in one")
    for name in own.keys() - set(agents):
        raise RuleError(f"an agent {one_of(name, agents)}")
    if missing := [name for name in agents if name not in own and () not in parsed]:
        raise RuleError(f"{missing[0]} has no rules. Those above the first heading are for all")
    return [own.get(name) or parsed[()] for name in agents]
