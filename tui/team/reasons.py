"""Why a version was written, and what the gate made of it."""

from collections.abc import Iterator

from textual.content import Content

from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records.team import Verdict, Version
from coachbox.tui.team.selection import TeamSelection
from coachbox.tui.widgets.reader import Reader
from coachbox.tui.widgets.words import MUTED, one_line, prose, title

_ORIGINS = {
    "start": "The starting policy.",
    "edit": "A person's edit, put in force without the gate.",
    "rollback": "An earlier version, put in force again without the gate.",
}


class Reasons(Reader):
    """The verdict, then the critique, under any words that wait for the next gradient."""

    def explain(self, selection: TeamSelection, unit: str) -> None:
        version = selection.version
        waiting = dict.fromkeys(words for agent in selection.agents for words in agent.critiques)
        lines = [
            Content.assemble(("✎ For the next gradient: ", "$accent"), prose(words))
            for words in waiting
        ]
        when = "" if version.source == "start" else f"{unit} {version.step}"
        heading = title(f"Why v{version.number}", when)
        self.show(
            heading, Content("\n").join([*lines, *_explanation(version)]), (version, *waiting)
        )


def _explanation(version: Version) -> Iterator[Content]:
    remark = prose(version.remark)
    if version.verdict:
        yield _verdict(version.verdict)
    elif not version.kept:
        yield Content.assemble(
            ("✗ Refused before the gate", "bold $error"), remark and f": {remark}"
        )
        remark = ""
    else:
        yield Content.styled(_ORIGINS.get(version.source, "Put in force without the gate."), MUTED)
    if remark:
        yield Content.styled(remark, MUTED)
    if version.critique:
        yield Content.assemble(("Critique: ", "bold"), prose(version.critique))


def _verdict(verdict: Verdict) -> Content:
    word, colour = ("✓ Kept", "$success") if verdict.kept else ("✗ Refused", "$error")
    count = counted(verdict.episodes, one_line(verdict.unit))
    return Content.assemble(
        (f"{word} alone" if verdict.alone else word, f"bold {colour}"),
        f"  {verdict.before:z.2f} → {verdict.after:z.2f} on {count}",
        (f"  gain {verdict.gain:+.2f}, noise {verdict.noise:.2f}", MUTED),
    )
