import re
from pathlib import Path

import pytest

from coachbox.envs.duel.cards.pool import POOL
from coachbox.envs.duel.effects import traps
from coachbox.envs.duel.effects.base import EFFECTS

EFFECT_CARDS = [facts for facts in POOL if facts.kind != "normal monster"]


def test_exactly_the_cards_that_are_not_normal_monsters_have_effects():
    assert set(EFFECTS) == set(EFFECT_CARDS)
    assert len(EFFECT_CARDS) >= 44


@pytest.mark.parametrize("facts", EFFECT_CARDS, ids=lambda facts: facts.name)
def test_every_effect_card_has_a_test_of_its_ruling(facts):
    tests = Path(__file__).with_name(f"test_{facts.category}s.py").read_text()
    name = "_".join(re.findall(r"\w+", facts.name.lower()))
    assert re.search(rf"^def test_{name}_", tests, re.MULTILINE)


def test_the_manual_shows_a_card_as_the_source_declares_it():
    manual = (Path(__file__).parents[3] / "docs" / "environments.md").read_text()
    [snippet] = re.findall(r"```python\n(@effect.*?)```", manual, re.DOTALL)
    assert snippet in Path(traps.__file__).read_text()
