"""`cards`."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from coachbox.cli.output import Output, print_note
from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.ygopro import YGOPRO_ID
from coachbox.envs.adapters.ygopro.cards import card_names, in_checkout, missing_cards
from coachbox.envs.adapters.ygopro.decks import to_links
from coachbox.envs.duel.cards.decks import BUILTIN_DECKS, BeyondThePoolError, Deck, read_decks
from coachbox.envs.duel.cards.pool import BY_ANY_PASSCODE, BY_PASSCODE, POOL, CardFacts
from coachbox.envs.duel.cards.ydk import parse_ydke
from coachbox.runlog.reading.formatting import printable

_NOTICE = "coachbox is not affiliated with or endorsed by the owners of Yu-Gi-Oh!."
_NAME_WIDTH = max(len(card.name) for card in POOL)


def cards(words: Sequence[str], deck: str | None, database: Path | None, *, json: bool) -> int:
    """List the supported cards, or check decks and list theirs. Only those with every word."""
    output = Output(json=json)
    if database:
        if deck is None:
            raise ConfigError("--database checks a deck. Add --deck.")
        return _check_for_the_full_game(deck, database, output)
    try:
        decks = () if deck is None else read_decks(deck)
    except BeyondThePoolError:
        if not (deck and (database := in_checkout("card_database"))):
            raise
        print_note(f"`duel` can't play it, so it is checked for {YGOPRO_ID}.")
        return _check_for_the_full_game(deck, database, output)
    for one in decks:
        _print_deck(one, words, output)
    if not decks:
        found = [card for card in POOL if _matches(card, words)]
        if json:
            for card in found:
                output.record(_record(card))
        elif found:
            _print_table(found, {}, output)
            output.line(f"\n{len(found)} of {len(POOL)} supported cards.")
        if not found:
            print_note(f"No supported card matches {' '.join(words)!r}.")
    if not json:
        output.line(_NOTICE)
    return 0


def _check_for_the_full_game(source: str, database: Path, output: Output) -> int:
    """List each deck that the database and ygoenv's code list cover, and refuse the others."""
    builtin = tuple(deck.link for deck in BUILTIN_DECKS.values())
    code_list, problems = in_checkout("code_list_file"), []
    for link in to_links([source], builtin):
        deck = parse_ydke(link)
        title, copies = printable(deck.name) or "The deck", Counter(deck.main + deck.extra)
        if missing := missing_cards(deck, database, code_list):
            problems += [f"{title}: {printable(line)}" for line in missing]
            continue
        names = card_names(database, copies)
        if output.json:
            listed = [{"passcode": c, "name": names[c], "copies": n} for c, n in copies.items()]
            facts = {"deck": deck.name, "size": len(deck.main), "link": link, "env_id": YGOPRO_ID}
            output.record(facts | {"cards": listed})
            continue
        for code, count in copies.items():
            output.line(f"{code:>9} {count} {printable(names[code])}")
        output.line(
            f"\n{title}: no card is missing of its {len(deck.main)}, and {len(deck.extra)} in the "
            f"Extra Deck. Play it with --env {YGOPRO_ID} --set deck=DECK.\n"
        )
    if problems:
        raise ConfigError("\n".join(problems))
    return 0


def _print_deck(deck: Deck, words: Sequence[str], output: Output) -> None:
    copies = Counter(BY_PASSCODE[passcode] for passcode in deck.passcodes)
    found = [card for card in copies if _matches(card, words)]
    size = len(deck.passcodes)
    if output.json:
        listed = [_record(card) | {"copies": copies[card]} for card in found]
        output.record({"deck": deck.name, "size": size, "link": deck.link, "cards": listed})
        return
    _print_table(found, copies, output)
    kinds = Counter(card.category for card in copies.elements())
    counts = ", ".join(f"{kind}s {kinds[kind]}" for kind in ("monster", "spell", "trap"))
    output.line(f"\n{deck.name} can be played: {size} cards ({counts}).\n{deck.link}\n")


def _print_table(
    found: Sequence[CardFacts], copies: Mapping[CardFacts, int], output: Output
) -> None:
    """In a pipe a card has one line, so that `grep` finds the whole of it."""
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else None
    heading = _row("PASSCODE", "N" if copies else "", "NAME", "KIND", "LV", "ATK/DEF")
    output.line(heading if width else f"{heading}  TEXT")
    for card in found:
        monster = card.category == "monster"
        numbers = (str(card.level), f"{card.attack}/{card.defence}") if monster else ("", "")
        row = _row(str(card.passcode), str(copies.get(card, "")), card.name, card.kind, *numbers)
        if not width:
            output.line(f"{row}  {card.text}".rstrip())
            continue
        output.line(row.rstrip())
        for line in textwrap.wrap(card.text, max(width - 12, 20)):
            output.line(" " * 11 + line)


def _row(passcode: str, copies: str, name: str, kind: str, level: str, strength: str) -> str:
    # With the longest name, this takes 80 columns.
    kind_and_level = kind + level.rjust(16 - len(kind))
    return f"{passcode:>8} {copies:1} {name:{_NAME_WIDTH}} {kind_and_level} {strength:>9}"


def _matches(card: CardFacts, words: Sequence[str]) -> bool:
    text = " ".join([card.name, card.kind, card.race, card.attribute, card.text]).casefold()
    text = f"{card.passcode:08} {text.replace('-', ' ')}"
    return all(
        word in text or (word.isdecimal() and BY_ANY_PASSCODE.get(int(word[:20])) is card)
        for word in " ".join(words).casefold().replace("-", " ").split()
    )


def _record(card: CardFacts) -> dict[str, Any]:
    monster = {
        "race": card.race,
        "attribute": card.attribute,
        "level": card.level,
        "atk": card.attack,
        "def": card.defence,
    }
    return {
        "passcode": card.passcode,
        "name": card.name,
        "kind": card.kind,
        **(monster if card.category == "monster" else dict.fromkeys(monster)),
        "text": card.text,
    }
