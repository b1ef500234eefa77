"""A prompt in sections, and the changes to it that take no model."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random

Turn = tuple[str, str]
EXAMPLES = "examples"


@dataclass(frozen=True)
class PromptGenome:
    """A prompt: sections that make the system prompt, and examples as earlier chat turns.

    The usual sections are `system_role`, `tone`, `constraints` and `format`.
    """

    sections: dict[str, str] = field(default_factory=dict)
    examples: tuple[Turn, ...] = ()

    @classmethod
    def from_text(cls, text: str) -> "PromptGenome":
        return cls({"system_role": text})

    @property
    def system(self) -> str:
        return "\n\n".join(text.strip() for text in self.sections.values() if text.strip())

    @cached_property
    def id(self) -> str:
        """A hash of what the model is sent."""
        return hashlib.sha256(json.dumps([self.system, self.examples]).encode()).hexdigest()[:8]

    def to_text(self) -> str:
        """Everything that the model is given, a paragraph for each section and each example."""
        turns = (f"User: {query}\nAssistant: {answer}" for query, answer in self.examples)
        return "\n\n".join(filter(None, [self.system, *turns]))

    def with_section(self, name: str, text: str) -> "PromptGenome":
        return replace(self, sections={**self.sections, name: text})

    def differences(self, other: "PromptGenome") -> tuple[str, ...]:
        """The sections in which the two differ. The examples count as one."""
        names = {**self.sections, **other.sections}
        changed = [n for n in names if self.sections.get(n, "") != other.sections.get(n, "")]
        if self.examples != other.examples:
            changed.append(EXAMPLES)
        return tuple(dict.fromkeys(changed))


def crossover_genomes(
    first: PromptGenome, second: PromptGenome, random: Random | None = None
) -> PromptGenome:
    """Take each section from one parent. If they differ in two, both contribute."""
    random = random or Random()
    differing = list(first.differences(second))
    taken = random.sample(differing, random.randint(1, len(differing) - 1)) if differing[1:] else []
    names = {**first.sections, **second.sections}
    sections = {n: (second if n in taken else first).sections.get(n, "") for n in names}
    return PromptGenome(sections, (second if EXAMPLES in taken else first).examples)


def mutate_genome(
    genome: PromptGenome,
    variants: Mapping[str, Sequence[str]] | None = None,
    random: Random | None = None,
) -> PromptGenome:
    """Give one section another of its variants. With none to give, leave out a sentence."""
    random = random or Random()
    options = [
        (name, text)
        for name, texts in (variants or {}).items()
        for text in texts
        if text != genome.sections.get(name, "")
    ]
    for name, text in () if options else genome.sections.items():
        sentences = re.findall(r"\S.*?(?:[.!?](?=\s|$)|\n|$)\s*", text)
        for place in range(len(sentences)):
            options.append((name, "".join(sentences[:place] + sentences[place + 1 :]).strip()))
    return genome.with_section(*random.choice(options)) if options else genome


def mutate_examples(
    genome: PromptGenome, pool: Sequence[Turn], most: int, random: Random
) -> PromptGenome:
    """Add, swap or drop examples, or draw them all anew. The front of the pool is preferred."""
    examples = list(genome.examples)
    move = random.choice(("add", "add", "swap", "swap", "drop", "redraw")) if examples else "redraw"
    if move == "redraw":
        examples.clear()
    elif move != "add" or len(examples) >= most:
        del examples[random.randrange(len(examples))]
    wanted = {"add": random.randint(1, 2), "swap": 1, "drop": 0}.get(move, random.randint(1, most))
    unused = [turn for turn in pool if turn[0] not in dict(genome.examples)]
    for _ in range(min(wanted, most - len(examples), len(unused))):
        turn = unused.pop(int(len(unused) * random.random() ** 3))
        examples.insert(random.randint(0, len(examples)), turn)
    return replace(genome, examples=tuple(examples[:most]))
