"""A person's duels in plain lines, over standard input and output."""

import sys
from itertools import count

from coachbox.cli.output import Output, print_note
from coachbox.cli.play.table_text import board_lines, card_lines, log_lines, pile_lines
from coachbox.runlog.records.play import TableMoment
from coachbox.runlog.records.tabletop import Choice
from coachbox.trainers.play.card_game import CardGame


def read_choices(session: CardGame, duels: int | None) -> None:
    """Play until the input ends, or says `quit`."""
    output = Output()
    for _ in range(duels) if duels else count():
        passage, read = session.start(), 0
        output.line(f"seed {passage['seed']}  {passage['seating']}")
        while True:
            moment = passage["moments"][-1]
            table, names = moment["table"], moment["names"]
            output.line("\n".join([*log_lines(table, names, read), "", *board_lines(moment)]))
            if passage["result"]:
                output.line(f"seed {passage['seed']}  {table.outcome(names) or passage['result']}")
                break
            if (answer := _ask(moment, output)) is None:
                return
            passage, read = session.choose(answer[0], skipping=answer[1]), len(table.log)


def _ask(moment: TableMoment, output: Output) -> tuple[Choice, bool] | None:
    """Read a choice, and whether to skip on after it. None at the input's end, or on `quit`."""
    table = moment["table"]
    answers = {str(number): choice for number, choice in enumerate(table.choices, 1)}
    answers |= {choice.label.casefold(): choice for choice in reversed(table.choices)}
    passes = [choice for choice in table.choices if choice.kind == "pass"]
    answers |= {word: choice for choice in passes for word in ("p", "s", "skip")}
    passing = "pass, skip, " if passes else ""
    forms = f"1 to {len(table.choices)}, {passing}card NAME, graves or quit"
    numbered = (f"{number:>4}  {choice.label}" for number, choice in enumerate(table.choices, 1))
    output.line("\n".join([table.prompt, *numbered, f"Choose ({forms}):"]))
    for line in sys.stdin:
        typed = " ".join(line.casefold().split())
        word, _, rest = typed.partition(" ")
        if typed in answers:
            return answers[typed], typed in ("s", "skip")
        if typed == "quit":
            break
        if typed == "graves":
            output.line("\n".join(pile_lines(moment)))
        elif word == "card":
            output.line(
                "\n".join(card_lines(table, rest)) or f"No card in view is called {rest!r}."
            )
        else:
            print_note(f"{line.strip()!r} is not a choice. Type {forms}.")
    return None
