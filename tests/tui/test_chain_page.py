"""The Team page of a chain, whose scores lie between 0 and 1, and of a lone agent."""

from coachbox.runlog.records.team import Member, Verdict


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
