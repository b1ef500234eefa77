"""Guided mutation: a model rewrites one section from failures and from the rater's comments."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from coachbox.llm import PromptTooLongError, Request
from coachbox.trainers.evolution.backends import LLMBackend
from coachbox.trainers.evolution.population.genome import PromptGenome
from coachbox.trainers.tasks.schemas import object_of
from coachbox.trainers.tasks.templates import Templates

_fill = partial(Templates(Path(__file__).parent).fill, "guidance")
_EXCERPT = 600
_MOST_ROOM = 1200


class Failure(NamedTuple):
    """A response that did badly."""

    query: str
    response: str
    score: float
    note: str = ""


def guided_mutation(
    genome: PromptGenome,
    llm: LLMBackend,
    hints: Sequence[str] | str = (),
    *,
    section: str | None = None,
    failures: Sequence[Failure] = (),
    queries: Sequence[str] = (),
    max_chars: int = 4000,
    random: Random | None = None,
) -> PromptGenome:
    """Have a model rewrite one section. Returns the same genome if its reply can't be used.

    `hints` are a person's comments. `queries` show what the prompt is for, if nothing else does.
    """
    random = random or Random()
    section = section or random.choice(list(genome.sections) or ["system_role"])
    old = genome.sections.get(section, "")
    room = min(max_chars - len(genome.to_text()) + len(old) - 2, max(_MOST_ROOM, 2 * len(old)))
    if room <= 0:
        return genome
    sections = genome.with_section(section, old).sections
    listing = "\n".join(f'<section name="{n}">{t}</section>' for n, t in sections.items())
    comments = [hints] if isinstance(hints, str) else hints
    request = Request(
        "",
        role="optimizer",
        temperature=0.9,
        max_tokens=room + 50,
        schema=object_of(text={"type": "string", "maxLength": room}),
        draw=str(random.getrandbits(48)),
        mock_reply=json.dumps({"text": f"{old} (The mock model changed nothing but this.)"}),
    )
    less = [_evidence(failures[:1], comments[-1:], queries[:1]), _evidence((), comments[-1:], ())]
    for evidence in dict.fromkeys([_evidence(failures, comments, queries), *less]):
        prompt = _fill("prompt", sections=listing, evidence=evidence, section=section, room=room)
        try:
            reply = llm.respond(replace(request, prompt=prompt))
        except PromptTooLongError:
            continue
        text = "" if reply.problem else _text_in(reply.text)
        # A server that enforces the schema ends a text at its bound, even in mid-sentence.
        is_whole = text.strip() and len(text) < room
        return genome.with_section(section, text.strip()) if is_whole else genome
    return genome


def _evidence(failures: Sequence[Failure], comments: Sequence[str], queries: Sequence[str]) -> str:
    cases = "\n".join(
        f'<case score="{one.score:.2f}">\n<query>{_excerpt(one.query)}</query>\n'
        f"<response>{_excerpt(one.response)}</response>\n"
        + (f"<note>{_excerpt(one.note)}</note>\n" if one.note else "")
        + "</case>"
        for one in failures
    )
    said = "\n".join(f"- {comment}" for comment in comments)
    parts = [
        cases and _fill("failures", cases=cases),
        said and _fill("comments", comments=said).strip(),
    ]
    typical = "".join(f"\n<query>{_excerpt(query)}</query>" for query in queries)
    return "\n\n".join(filter(None, parts)) or _fill("no_evidence", queries=typical)


def _excerpt(text: str) -> str:
    if len(text) <= _EXCERPT:
        return text
    return f"{text[:_EXCERPT]} [... {len(text):,} characters in all]"


def _text_in(reply: str) -> str:
    """The section's text in a reply: JSON, or the bare text from a backend without schemas."""
    try:
        answer = json.loads(reply)
    except ValueError:
        return "" if reply.lstrip().startswith('{"') else reply
    text = answer.get("text") if isinstance(answer, dict) else None
    return text if isinstance(text, str) else ""
