"""A crowded table, with the longest names and text that the cards have."""

from coachbox.envs.duel.cards.pool import BY_NAME
from coachbox.runlog.records.play import DuelUpdate, TableFrame
from coachbox.runlog.records.tabletop import Choice, Face, Half, Spot, TableLogEntry, Tabletop

LA_JINN = "La Jinn the Mystical Genie of the Lamp"


def face(name, **state):
    facts = BY_NAME[name]
    numbers = {"attack": facts.attack, "defence": facts.defence} if facts.level else {}
    line = f"{facts.kind}, level {facts.level}, {facts.attribute} {facts.race}"
    line = line if facts.level else facts.kind
    return Face(name=name, category=facts.category, line=line, text=facts.text, **numbers, **state)


def crowded(**changes):
    mine = Half(
        deck_name="dragons",
        life=3150,
        deck=21,
        hand=tuple(map(face, [LA_JINN, "Dark Hole", "Trap Hole", "Battle Ox", "Fissure"])),
        monsters=(
            face("Ancient Gear Golem", role="attacker"),
            face("Man-Eater Bug", face_down=True, sideways=True),
            None,
            face(LA_JINN),
            None,
        ),
        spells=(face("Trap Hole", face_down=True), None, None, None, None),
        field=None,
        graveyard=(face("Monster Reborn"), face("Mystical Elf")),
        banished=(face("Fissure"),),
    )
    theirs = Half(
        deck_name="",
        life=8000,
        deck=30,
        hand=(Face(),) * 4,
        monsters=(
            Face(face_down=True, sideways=True, role="attacked"),
            face("Gear Golem the Moving Fortress", sideways=True),
            None,
            None,
            face("Blue-Eyes White Dragon"),
        ),
        spells=(None, Face(face_down=True), face("Swords of Revealing Light"), None, None),
        field=face("Yami"),
        graveyard=(face("Summoned Skull"),),
        banished=(),
        notes=("can't Special Summon",),
    )
    choices = [
        Choice(
            kind="attack",
            label=f"{LA_JINN} (M4) attacks Gear Golem the Moving Fortress (their M2), way {index}",
            spot=Spot(seat=0, zone="monster", index=3),
            target=Spot(seat=1, zone="monster", index=1),
            actions=(index,),
        )
        for index in range(14)
    ]
    table = {
        "halves": (mine, theirs),
        "turn": 12,
        "turn_seat": 0,
        "phase": "Battle Phase",
        "log": tuple(
            TableLogEntry(turn=1 + n // 4, seat=n % 2, text=f"did deed {n}.") for n in range(46)
        ),
        "to_move": 0,
        "prompt": "Attack?",
        "choices": (*choices, Choice(kind="end_turn", label="End the turn", actions=(14,))),
    }
    return Tabletop(**table | changes)


class Still:
    """A duel that stays at one table, and notes what is chosen."""

    env_name = "duel"

    def __init__(self, table, names=("you", "greedy")):
        self.chosen = []
        frames = [TableFrame(table, names, 0)]
        self._update = DuelUpdate(seed=0, seating="you go first", frames=frames)

    def start(self):
        return self._update

    def choose(self, choice, skipping=False):
        self.chosen.append((choice.actions, skipping))
        return self._update
