"""Reading decks for ygoenv, which may hold any cards and an Extra Deck."""

import os
from dataclasses import replace
from pathlib import Path

from coachbox.configs.code import absolute_path
from coachbox.configs.errors import ConfigError
from coachbox.envs.duel.cards import ydk
from coachbox.envs.duel.cards.decks import MAX_CARDS, MAX_DECKS, MIN_CARDS

_LARGEST_EXTRA = 15


def to_links(sources: list[str], nameable: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Give a link for each deck in these files, folders, links and names of `nameable` decks."""
    named = {ydk.parse_ydke(link).name: link for link in nameable}
    return tuple(link for source in sources for link in _links(named.get(source, source)))


def _links(source: str) -> list[str]:
    if ydk.is_link(source):
        return [_checked_link(ydk.parse_ydke(source), "the link")]
    path = Path(absolute_path(source))
    if not os.path.exists(path):  # noqa: PTH110 - `Path` raises for a name that is too long.
        raise ConfigError(f"{path}: No such file. Give a .ydk file, a folder or a ydke:// link.")
    # ygo-agent keeps its tokens in `_tokens.ydk`, which is not a deck.
    files = (
        [file for file in ydk.ydk_files(path) if file.name[0] != "_"] if path.is_dir() else [path]
    )
    if not files:
        raise ConfigError(f"{path} holds no .ydk file.")
    if len(files) > MAX_DECKS:
        raise ConfigError(f"{path}: its {len(files):,} decks are over the limit of {MAX_DECKS}.")
    return [_checked_link(replace(ydk.read_ydk(one), name=one.stem), str(one)) for one in files]


def _checked_link(deck: ydk.DeckList, source: str) -> str:
    if not MIN_CARDS <= len(deck.main) <= MAX_CARDS or len(deck.extra) > _LARGEST_EXTRA:
        raise ConfigError(
            f"{source} has {len(deck.main)} cards and {len(deck.extra)} in its Extra Deck. "
            f"It should have {MIN_CARDS} to {MAX_CARDS}, and at most {_LARGEST_EXTRA}."
        )
    return ydk.write_ydke(replace(deck, side=()))
