"""Reading an item, and the population beside it."""

import pytest

from coachbox.runlog.records import events
from coachbox.trainers.host.controls import Stopped

pytestmark = pytest.mark.slow

SIZES = [(80, 24), (120, 36), (200, 50)]


@pytest.mark.parametrize("size", SIZES)
def test_the_item_is_blind_and_beside_the_population_with_its_keys(drive, breeder, size):
    breeder.ask("x")

    async def script(screen):
        await screen.shows("Query x", "Reply x", "1-5 Stars", "+ - Thumbs", "n Skip", "w Comment")
        await screen.shows("u Undo", "o Own query", "f Finish", "tab Progress", "q Quit")
        await screen.shows(
            "fitness 0.80 sd 0.10", "diversity 0.41", "satisfaction 68%", "71% of 24"
        )
        await screen.shows("★ p2", "0.50 sd 0.10", "Champion p2", "[-at length.-]", "{+briefly.+}")
        assert "SECRET" not in screen.text
        if size != SIZES[0]:
            await screen.shows("Lineage", "Credit")  # There is room for the sidebar.
        breeder.ask("y", "Left one", "Right one")
        breeder.emit(events.Withdrawn(ask_id="x"))
        await screen.shows("a A wins", "b B wins", "t Tie", "Left one")
        await screen.until(lambda: "Right one" in screen.line("Left one"))
        assert "Stars" not in screen.text

    drive(breeder.run, script, size)


def test_any_response_is_shown_as_text_and_can_be_read_to_its_end(drive, breeder):
    lines = "\n".join(f"line {number}" for number in range(30))
    query = "[@click=app.quit]Q[/]\n" + "more\n" * 6 + "Well?"
    breeder.ask("x", f"[bold]x[/b] \x1b[2J\x07[/]\n{lines}", " \n", query=query)

    async def script(screen):
        await screen.shows("[@click=app.quit]Q[/]", "[bold]x[/b] [/]", "(empty)")
        assert "line 29" not in screen.text
        await screen.press(*["pagedown"] * 12)
        await screen.shows("Well?", "line 29")
        await screen.press(*["pageup"] * 12)
        await screen.shows("Q[/]", "[bold]")

    drive(breeder.run, script)


@pytest.mark.parametrize("size", SIZES)
def test_an_unrated_run_shows_any_prompts_diff_examples_lineage_and_credit(drive, breeder, size):
    breeder.publish(rated=False)

    async def script(screen):
        await screen.shows("Champion p2", "+ Two and two? → Four", "p1  variant  role")
        await screen.shows("p2  guided  style", "+0.25  2/3", "-0.05  1/4")
        assert not any(word in screen.text for word in ("Skip", "Undo", "Rating"))
        await screen.press("down")
        await screen.shows("Prompt p1", "[-helper.-] {+tutor.+}", "Lineage  of p1")
        best, second, start = breeder.board.ranking
        untried = second.model_copy(update={"trials": 0})
        breeder.publish(ranking=(best, start, untried), generation=3)
        await screen.shows("generation 3", "Prompt p1", "○")
        await screen.press("d")
        await screen.shows("You are a tutor.")
        await screen.press("escape")
        await screen.shows("Champion p2  against the start")

    drive(breeder.run, script, size)


def test_with_nothing_to_rate_the_page_says_what_is_happening(drive, breeder):
    breeder.publish(ranking=(), lineage=(), credit={}, satisfaction=None, critic_accuracy=None)

    async def script(screen):
        breeder.emit(events.Phase(detail="evolving"))
        await screen.shows("Evolving…", "comes up by itself")
        await screen.press("down", "up", "pagedown", "3")
        breeder.host.end(Stopped("asked"))
        await screen.shows("The run is stopped.", "Every rating is kept.")

    drive(breeder.run, script)


def test_a_finished_run_offers_no_item_and_its_score_says_what_it_counts(drive, breeder):
    breeder.ask("x")
    score = {"step": 0, "score": 0.75, "std": 0.1, "count": 8, "backend": "mock"}
    breeder.emit(events.Evaluated(role="baseline", unit="comparison", **score | {"score": 0.25}))
    breeder.emit(events.Evaluated(role="final", unit="comparison", verdict="within noise", **score))
    breeder.host.end(None)

    async def script(screen):
        test = "test 0.75 ± 0.09 (95%), within noise of the start's 0.25, on 8 comparisons"
        await screen.shows("Champion p2", "Lineage", test)
        assert "Query x" not in screen.text
        await screen.press("tab")
        await screen.shows("8 comparisons on mock", "± 0.09 (95%)", "within noise", "tab Prompts")

    drive(breeder.run, script, (120, 36))
