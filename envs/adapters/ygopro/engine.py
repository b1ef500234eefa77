"""Loading ygoenv's cards, scripts and decks, which it keeps for the whole process."""

import re
import zlib
from collections import defaultdict
from contextlib import chdir
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.ygopro import YGOPRO_ID, YGOPro
from coachbox.envs.adapters.ygopro.cards import IN_CHECKOUT, listed_passcodes
from coachbox.envs.adapters.ygopro.decks import to_links
from coachbox.envs.duel.cards.ydk import parse_ydke, write_ydk
from coachbox.envs.errors import EnvError

_ANY_DECK = "random"
"""The deck name with which ygoenv draws among all loaded decks that don't start with `_`."""


class _Files(NamedTuple):
    card_database: Path
    code_list_file: Path
    script_dir: Path


@dataclass
class _Loaded:
    """What this process has loaded into ygoenv, which can't unload a deck."""

    files: _Files | None = None
    names: set[str] = field(default_factory=set)


_loaded: dict[object, _Loaded] = defaultdict(_Loaded)
"""By ygoenv's `init_module`."""


class YGOProEngine:
    """ygoenv, ready to deal one config's decks."""

    def __init__(self, config: YGOPro) -> None:
        try:
            self._init_module = import_module("ygoenv.ygopro").init_module
        except ImportError as error:
            raise EnvError(
                f"{YGOPRO_ID} needs ygoenv, which can't be imported ({error}). It is on no "
                "registry: build it from https://github.com/sbl1996/ygo-agent. Or use "
                "env_id: duel (--env duel), which needs nothing."
            ) from error
        ygoenv = import_module("ygoenv")
        self.make = ygoenv.make
        self._checkout = Path(str(ygoenv.__file__)).parent.parent.parent
        self._files = _Files(*(self._found(key, getattr(config, key)) for key in _Files._fields))
        self.passcodes = listed_passcodes(self._files.code_list_file)
        first, second = (
            own or config.deck or to_links([str(self._found("deck", None))])
            for own in (config.deck1, config.deck2)
        )
        self._decks = first, second
        self._require_listed({*first, *second})
        if len(first) > 1 and len(second) > 1 and set(first) != set(second):
            raise ConfigError(
                "deck1, deck2: ygoenv draws both players' decks from one set. Give both the "
                "same decks, or one player a single deck."
            )
        several = next((decks for decks in self._decks if len(decks) > 1), first + second)
        self._names = {link: _name_of(link, drawn=link in several) for link in first + second}
        self._load()

    def deal_once(self, seed: int) -> tuple[str, ...]:
        """Each player's deck for a single duel, whatever else this process has loaded."""
        rng = Random(seed)
        return tuple(self._names[rng.choice(decks)] for decks in self._decks)

    def deal_always(self) -> tuple[str, ...]:
        """Each player's deck for a pool that goes on from duel to duel."""
        names = tuple(self._names[one[0]] if len(one) == 1 else _ANY_DECK for one in self._decks)
        others = _loaded[self._init_module].names - set(self._names.values())
        if _ANY_DECK in names and any(not name.startswith("_") for name in others):
            raise EnvError(
                "ygoenv holds other decks in this process, and would deal those too. "
                "Use num_env_workers: 1, or a new process."
            )
        return names

    def _found(self, key: str, given: str | None) -> Path:
        path = Path(given) if given else self._checkout / IN_CHECKOUT[key]
        kind = "folder" if key in ("script_dir", "deck") else "file"
        if not (path.is_dir() if kind == "folder" else path.is_file()):
            raise ConfigError(
                f"{key}: there is no {kind} {path}. Set it to ygo-agent's {IN_CHECKOUT[key]}."
            )
        return path

    def _require_listed(self, links: set[str]) -> None:
        """Refuse cards that the code list lacks. ygoenv would crash the process on meeting one."""
        listed = set(self.passcodes)
        problems = [
            f"deck {deck.name or 'link'}: {self._files.code_list_file} lacks "
            f"{', '.join(map(str, sorted(missing)))}. Add them, or choose another deck."
            for deck in map(parse_ydke, sorted(links))
            if (missing := {*deck.main, *deck.extra} - listed)
        ]
        if problems:
            raise ConfigError("\n".join(problems))

    def _load(self) -> None:
        loaded = _loaded[self._init_module]
        new = {name: link for link, name in self._names.items() if name not in loaded.names}
        if loaded.files == self._files and not new:
            return
        database, code_list, scripts = self._files
        # ygoenv reads `./script`, and takes only files with no comment and no carriage return.
        with TemporaryDirectory() as folder, chdir(folder):
            Path("script").symlink_to(scripts)
            decks = {name: f"{folder}/{name}.ydk" for name in new}
            for name, link in new.items():
                Path(decks[name]).write_text(write_ydk(parse_ydke(link)))
            self._init_module(str(database), str(code_list), decks)
        loaded.files = self._files
        loaded.names |= new.keys()


def _name_of(link: str, *, drawn: bool) -> str:
    """A name for ygoenv that is unique to a deck's cards. Replays show the start of it."""
    readable = re.sub("[^A-Za-z0-9]", "", parse_ydke(link).name)[:32] or "deck"
    return f"{'' if drawn else '_'}{readable}-{zlib.crc32(link.encode()):08x}"
