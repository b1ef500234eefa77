"""Rules that use all of the language, in numbers that floats hold exactly."""

from gymnasium.spaces import Box, Discrete

from coachbox.envs import EnvSpec, ObservationField
from coachbox.trainers.policies.rules.language import OPERATORS, Condition, Rule, briefing_of
from coachbox.trainers.policies.rules.sums import Term, constant


def wide_spec(dimensions, count=8):
    """Two agents, with awkward names among their fields. With 0 dimensions actions are discrete."""
    names = ("a", "b", "c", "lambda", "min", "times", "change", "change_in_a")[:count]
    fields = tuple(ObservationField(name, "", -1, 1) for name in names)
    actions = Box(-2, 2, (dimensions,)) if dimensions else Discrete(3)
    return EnvSpec(2, Box(-1, 1, (len(names),)), actions, fields=fields)


def random_rules(random, spec):
    names = [field.name for field in spec.fields]
    names += [f"change({name})" for name in names[:2]]

    def term(fewest):
        factors = random.choices(names, k=random.choice([fewest, 1, 1, 2, 3]))
        return Term(random.choice([1.0, 1.0, -1.0, 0.5, -2.0]), tuple(factors))

    def terms():
        return (term(1), *(term(0) for _ in range(random.choice([0, 0, 1, 2]))))

    def side():
        return terms() if random.random() < 0.4 else constant(random.choice([-1, 0, 0.5]))

    def action():
        shape = spec.action_space.shape
        if shape and random.random() < 0.8:
            return tuple(side() for _ in range(shape[0]))
        return random.choice([*briefing_of(spec).actions])

    def when():
        count = random.choice([1, 1, 2, 4])
        return tuple(Condition(terms(), random.choice(OPERATORS), side()) for _ in range(count))

    return (*(Rule(when(), action()) for _ in range(random.randint(0, 11))), Rule((), action()))
