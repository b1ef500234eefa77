"""One prompt, or what has changed in it since the start."""

from collections.abc import Iterator

from textual.content import Content

from coachbox.runlog.records.population import PopulationView, PromptStats
from coachbox.tui.widgets.diff import word_diff
from coachbox.tui.widgets.reader import Reader
from coachbox.tui.widgets.words import MUTED, one_line, prose, title

_HEADING = "bold $secondary"
_EXAMPLE_STYLES = {"+": "$success", "-": "$error", " ": ""}


class PromptPane(Reader):
    """A prompt's diff against the start, by section, or its text as the model gets it."""

    def explain(self, prompt: PromptStats, population: PopulationView, *, comparing: bool) -> None:
        start = population.start
        name = "Champion" if prompt in population.ranking[:1] else "Prompt"
        note = "against the start" if comparing else "as the model gets it"
        heading = title(
            f"{name} {one_line(prompt.id)}", "the start" if prompt.id == start.id else note
        )
        parts = [(False, Content(prose(prompt.system)))]
        if comparing:
            parts = list(_sections(prompt, start))
        base = start if comparing else prompt
        parts += [(prompt.examples != base.examples, line) for line in _examples(prompt, base)]
        # What has changed comes first, so that a small pane shows it.
        lines = [line for _, line in sorted(parts, key=lambda part: not part[0])]
        body = Content("\n").join(line for line in lines if line)
        subject = (prompt.id, prompt.system, prompt.examples, comparing)
        self.show(heading, body or Content.styled("(empty)", f"italic {MUTED}"), subject)


def _sections(prompt: PromptStats, start: PromptStats) -> Iterator[tuple[bool, Content]]:
    """Each section's text or diff, with whether it has changed."""
    for name in {**start.sections, **prompt.sections}:
        old, new = prose(start.sections.get(name, "")), prose(prompt.sections.get(name, ""))
        if old or new:
            changed = old.split() != new.split()
            body = word_diff(old, new) if changed else Content(new)
            yield changed, Content.assemble((one_line(name), _HEADING), "  ", body)


def _examples(prompt: PromptStats, base: PromptStats) -> Iterator[Content]:
    signed = [(" " if pair in base.examples else "+", pair) for pair in prompt.examples]
    signed += [("-", pair) for pair in base.examples if pair not in prompt.examples]
    if signed:
        yield Content.styled("examples", _HEADING)
    for sign, (query, answer) in signed:
        line = Content.assemble(f"{sign} {one_line(query)}", (" → ", MUTED), one_line(answer))
        yield line.stylize_before(_EXAMPLE_STYLES[sign])
