"""Writing rules as one plain Python function, for use without coachbox."""

import keyword
import unicodedata
from collections.abc import Iterator, Sequence

from gymnasium.spaces import Box, Discrete

from coachbox.envs import EnvSpec
from coachbox.envs.core.space_json import agents_of
from coachbox.trainers.policies.rules.language import Action, Rules, action_sums, factors_of
from coachbox.trainers.policies.rules.sums import Sum, Term, field_of, is_constant, sum_text

_TAKEN = ("observation", "previous", "agent", "min", "max")


def as_python(team: Sequence[Rules], spec: EnvSpec) -> str:
    """The source of `act`. It holds only checked names and numbers, and imports nothing."""
    owners: dict[Rules, list[int]] = {}
    for agent, rules in enumerate(team):
        owners.setdefault(rules, []).append(agent)
    places = {field.name: place for place, field in enumerate(spec.fields)}
    factors = factors_of(tuple(rule for rules in owners for rule in rules))
    names = {factor: _variable(factor, n, factors) for n, factor in enumerate(factors)}

    body = ['"""One agent\'s action. `previous` is its last observation, if it has had one."""']
    for factor, name in names.items():
        place = places[field_of(factor)]
        now = f"1.0 * observation[{place}]"  # Whole numbers of NumPy's would wrap around.
        change = f"0 if previous is None else {now} - previous[{place}]"
        body.append(f"{name} = {now if factor in places else change}")
    *others, last = owners
    for rules in others:
        body.append(f"if agent in {owners[rules]}:")
        body += [f"    {line}" for line in _lines(rules, names, spec)]
    body += _lines(last, names, spec)
    which = "" if len(team) == 1 else ", *, agent" if others else ", *, agent=0"
    head = f"def act(observation, previous=None{which}):"
    return "\n    ".join([head, *body]) + "\n"


def _variable(factor: str, number: int, factors: Sequence[str]) -> str:
    """The field's own name where Python allows it. No field's name has a capital."""
    field = field_of(factor)
    name = factor if factor == field else f"change_in_{field}"
    is_taken = name in _TAKEN or keyword.iskeyword(name) or (name != factor and name in factors)
    is_plain = name.isidentifier() and name == unicodedata.normalize("NFKC", name)
    return name if is_plain and not is_taken else f"Input{number}"


def _lines(rules: Rules, names: dict[str, str], spec: EnvSpec) -> Iterator[str]:
    for when, action in rules:
        result = f"return {_action(action, names, spec)}"
        tests = (f"{_sum(a, names)} {operator} {_sum(b, names)}" for a, operator, b in when)
        yield from [f"if {' and '.join(tests)}:", f"    {result}"] if when else [result]


def _action(action: Action, names: dict[str, str], spec: EnvSpec) -> str:
    space, sums = spec.action_space, action_sums(action, spec)
    if not isinstance(space, Box):
        own = (
            [actions for _, actions in agents_of(spec.native).values()] if spec.native else [space]
        )
        start = int(own[0].start) if isinstance(own[0], Discrete) else 0
        return f"{start + int(sums[0][0].weight)}  # {action}"
    values = [
        str(min(max(sum(term.weight for term in terms), low), high))
        if is_constant(terms)
        else f"min(max({_sum(terms, names)}, {low!s}), {high!s})"
        for terms, low, high in zip(sums, space.low, space.high, strict=True)
    ]
    return f"[{', '.join(values)}]"


def _sum(terms: Sum, names: dict[str, str]) -> str:
    return sum_text(tuple(Term(weight, tuple(names[f] for f in own)) for weight, own in terms))
