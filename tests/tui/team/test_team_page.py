"""Reading a team's policies and their history."""

import asyncio

import pytest

from coachbox.runlog.records import events
from coachbox.runlog.records.scene import Circle, Clip, Scene
from coachbox.runlog.records.team import Member, Verdict, Version

SIZES = [(80, 24), (120, 36), (200, 50)]


@pytest.mark.slow
@pytest.mark.parametrize("size", SIZES)
def test_the_policy_in_force_is_beside_its_rules_with_its_verdict_and_every_key(drive, coach, size):
    async def script(screen):
        await screen.shows("Policy v2  in force", "✓ Kept  40.00 → 90.00 on 32 episodes")
        await screen.shows("Critique: Too timid.", "last try: v3 ✗ refused", "iteration 0/10")
        await screen.shows("w Critique", "e Edit", "f Freeze", "b Roll back", "d Diff")
        await screen.shows("tab Progress", "p Pause", "c Charts", "q Quit")
        assert "1 if ball_dx < -15 then up" in screen.line("Push up hard.")

    drive(coach.run, script, size)


def test_credit_is_a_signed_bar_on_one_scale_and_frozen_agents_are_marked(drive, coach):
    async def script(screen):
        await screen.shows("+12.0", "-6.0")
        gain, loss, none = (
            screen.line(name)[:30].split("│") for name in (" ann ", " bob ", " cy ")
        )
        assert gain[1].count("━") > loss[0].count("━") > 0
        assert "━" not in gain[0] + loss[1] + "".join(none)
        assert ["❄" in row[0] for row in (gain, loss, none)] == [False, False, True]

    drive(coach.run, script)


def test_a_refused_rewrite_can_be_read_with_its_critique_and_the_reason(drive, coach):
    coach.add(text="Dither.", kept=False, critique="Be vague.", remark="it did not compile")

    async def script(screen):
        await screen.shows("Policy v2")
        await screen.press("right")
        await screen.shows("Always sink.", "✗ Refused  90.00 → -5.00", "Try sinking.")
        await screen.press("end")
        await screen.shows("Dither.", "Refused before the gate: it did not compile", "Be vague.")
        await screen.press("escape")
        await screen.shows("Policy v2  in force")

    drive(coach.run, script)


def test_the_diff_is_against_any_earlier_version_and_needs_no_colour(drive, coach):
    async def script(screen):
        await screen.shows("Policy v2")
        await screen.press("d")
        await screen.shows("against v1", "Push up [-gently.-] {+hard.+}")
        await screen.shows("- otherwise up", "+ otherwise down")
        await screen.press("[")
        await screen.shows("against v0", "[-Keep still.-] {+Push up hard.+}", "- otherwise stay")
        await screen.press("]", "]")
        await screen.shows("against v1")
        await screen.press("home")
        await screen.shows("nothing earlier", "Keep still.")

    drive(coach.run, script)


def test_each_agent_has_its_own_history_by_key_or_by_click(drive, coach):
    coach.add(agents=("bob",), source="edit", text="Bob's own way.")

    async def script(screen):
        await screen.shows("in force for 2 of 3")
        await screen.press("down", "down")
        await screen.shows("Bob's own way.", "Not compiled yet.", "A person's edit")
        await screen.click("AgentList", offset=(3, 2))
        await screen.shows("▸ann", "Push up hard.")
        assert "v4" not in screen.text

    drive(coach.run, script)


def test_the_page_follows_training_unless_the_user_is_reading_the_past(drive, coach):
    async def script(screen):
        await screen.shows("Policy v2")
        coach.propose("Shove.", ("otherwise up",), 90, 95)
        await screen.shows("Policy v4  in force", "last try: v4 ✓ kept")
        await screen.press("shift+left")
        coach.propose("Heave.", ("otherwise up",), 95, 99)
        await screen.shows("last try: v5", "Policy v2  replaced")

    drive(coach.run, script)


@pytest.mark.slow
def test_long_texts_and_long_lists_scroll(drive, coach):
    names = tuple(f"piston_{n}" for n in range(40))
    text, critique = (" ".join(f"{word}{n}" for n in range(150)) for word in ("word", "flaw"))
    versions = tuple(
        Version(number=n, agents=names, source="rewrite", text=text, critique=critique)
        for n in range(400)
    )
    coach.publish(agents=tuple(Member(name=name, version=399) for name in names), versions=versions)

    async def script(screen):
        await screen.shows("▸v399", "word0 ")
        assert "Rules" not in screen.text
        await screen.press(*["pagedown"] * 3)
        await screen.shows("word149")
        await screen.press("enter", "pagedown", "pagedown")
        await screen.shows("flaw149")
        await screen.press(*["down"] * 8, "home")
        await screen.shows("▸piston_7", "▸v0")

    drive(coach.run, script)


def test_a_search_shows_its_rules_once_and_has_no_meters_or_critique(drive, coach):
    rules = ("if height > 3 then down", "otherwise up")
    coach.propose("\n".join(rules), rules, 90, 95, source="search")
    coach.publish(edits=("rewrite", "freeze", "rollback"))

    async def script(screen):
        await screen.shows("Policy v4", "e Edit")
        assert screen.text.count("if height > 3 then down") == 1
        await screen.press("w", "tab")
        await screen.shows("Log")
        assert not any(word in screen.text for word in ("Critique", "Spending", "tokens"))

    drive(coach.run, script)


@pytest.mark.slow
def test_progress_is_a_key_away_and_beside_the_team_when_there_is_room(drive, coach):
    ball = Scene(width=10, height=10, shapes=[Circle(x=5, y=5, radius=5, colour="object")])

    async def script(screen):
        await screen.shows("Policy v2")
        coach.host.context.show(Clip(caption="rolling", scenes=[ball]))
        coach.host.context.report(3, {"a": 7})
        coach.host.context.log("written while hidden")
        coach.emit(events.Phase(detail="gating"))
        await screen.shows("iteration 3/10", "gating…  ETA")
        await screen.press("tab")
        await screen.shows("Rolling", "█", "A  7", "written while hidden", "tab Team")
        await screen.press("f", "tab")
        await screen.shows("Policy v2")
        assert "Rolling" not in screen.text
        await screen.resize(200, 50)
        await screen.shows("Policy v2", "Rolling", "A  7", "written while hidden")
        assert coach.waiting == []

    drive(coach.run, script)


def test_a_failure_turns_to_the_log(drive, coach):
    coach.host.end(ValueError("the wheels came off"))
    drive(coach.run, lambda screen: screen.shows("FAILED", "the wheels came off"))


def test_text_from_a_model_is_only_ever_text(drive, coach):
    odd = "[/b][@x]\x1b[2J!"
    coach.add(text=f"t{odd}", rules=(f"r{odd}",), critique=f"c{odd}", remark=f"m{odd}")
    coach.publish(agents=(Member(name=f"n{odd}", version=4, critiques=(f"w{odd}",)),))
    coach.plan(models=(f"g{odd}",))

    async def script(screen):
        await screen.shows(*(f"{letter}[/b][@x]!" for letter in "trcmnwg"))
        await screen.press("d")
        await screen.shows("{+t[/b][@x]!+}")
        await screen.press("e")
        await screen.shows("Policy for n[/b][@x]!", "t[/b][@x]!")

    drive(coach.run, script, (120, 36))


def test_nothing_is_redrawn_when_the_same_team_is_published_again(drive, coach):
    async def script(screen):
        await screen.shows("Policy v2", "q Quit")
        await screen.settle()
        page, drawn = screen.app.screen.query_one("TeamPage"), []
        for widget in page.walk_children(with_self=True):
            widget.refresh = lambda *_, widget=widget, **__: drawn.append(widget)
        coach.publish()
        coach.emit(events.Metrics(step=9))
        coach.emit(events.Evaluated(role="periodic", step=9, score=5, std=0, count=1, backend="x"))
        coach.emit(events.Phase(detail="playing"))
        await screen.shows("playing…")
        assert {type(widget).__name__ for widget in drawn} == {"AgentList"}  # It has the score.

    drive(coach.run, script)


@pytest.mark.slow
def test_any_size_can_be_drawn(drive, coach):
    coach.plan(models=("m",))

    async def script(screen):
        for size in [(200, 50), (20, 6), (1, 1), (45, 14), (80, 24)]:
            await screen.resize(*size)
            await screen.press("d", "tab", "tab", "e", "escape")
            await asyncio.sleep(0.1)
        await screen.shows("Policy v2", "+12.0")

    drive(coach.run, script)


def test_a_chains_small_figures_keep_their_digits_and_count_examples(drive, coach):
    verdict = Verdict(kept=True, before=0.62, after=0.84, noise=0.1, episodes=30, unit="example")
    coach.add(agents=("ann",), text="Carry the tens.", verdict=verdict)
    agents = (Member(name="ann", version=4, credit=0.04), *coach.team.agents[1:])
    coach.publish(unit="example", agents=agents)

    async def script(screen):
        await screen.shows("+0.04")
        await screen.press("end")
        await screen.shows("Policy v4 of ann  in force", "on 30 examples", "0.62 →  0.84  +0.22")

    drive(coach.run, script)


def test_a_lone_agent_is_not_called_a_team(drive, coach):
    versions = tuple(one.model_copy(update={"agents": ("ann",)}) for one in coach.team.versions)
    coach.publish(agents=(Member(name="ann", version=2),), versions=versions)

    async def script(screen):
        await screen.shows("Policy v2  in force", "▸ann")
        assert "team v" not in screen.text
        await screen.press("down", "e")
        await screen.shows("Policy for ann")

    drive(coach.run, script)
