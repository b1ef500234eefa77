"""The user's own card database and code list, which are read without loading ygoenv."""

import re
import sqlite3
from collections.abc import Collection
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from coachbox.configs.errors import ConfigError
from coachbox.envs.duel.cards.ydk import DeckList

IN_CHECKOUT = {
    "card_database": "assets/locale/en/cards.cdb",
    "code_list_file": "scripts/code_list.txt",
    "script_dir": "scripts/script",
    "deck": "assets/deck",
}


def in_checkout(key: str) -> Path | None:
    """The default of a setting, if ygoenv is installed and its checkout has that."""
    if not ((found := find_spec("ygoenv")) and found.origin):
        return None
    path = Path(found.origin).parent.parent.parent / IN_CHECKOUT[key]
    return path if path.exists() else None


def card_names(database: Path, passcodes: Collection[int]) -> dict[int, str]:
    """The names of those of these cards that a `.cdb` file has."""
    return {code: texts[0] for code, texts in card_texts(database, passcodes).items()}


def card_texts(database: Path, passcodes: Collection[int]) -> dict[int, list[str]]:
    """Likewise each card's name, its text, and what its effects are called."""
    query = "select texts.* from datas join texts using (id) where id = ?"
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as cards:
            rows = {code: cards.execute(query, [code]).fetchone() for code in passcodes}
    except sqlite3.Error as error:
        raise ConfigError(f"{database} can't be read as YGOPro's card database: {error}.") from None
    return {code: [str(text or "") for text in row[1:]] for code, row in rows.items() if row}


def listed_passcodes(code_list: Path) -> tuple[int, ...]:
    """The passcode on each line. ygoenv skips a line that it can't read, but counts it."""
    lines = code_list.read_text(errors="replace").splitlines()
    return tuple(int(row[1]) if (row := re.match(r"\s*(\d+)\s+\d", line)) else 0 for line in lines)


def missing_cards(deck: DeckList, database: Path, code_list: Path | None) -> list[str]:
    """A sentence for each card on which ygoenv would crash."""
    passcodes = [*dict.fromkeys(deck.main + deck.extra)]
    names = card_names(database, passcodes)
    listed = set(listed_passcodes(code_list) if code_list else passcodes)
    return [
        f"{code} ({names[code]}) is not in {code_list}."
        if code in names
        else f"{code} is not in {database}."
        for code in passcodes
        if code not in names or code not in listed
    ]
