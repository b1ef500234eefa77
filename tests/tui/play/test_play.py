import asyncio
import threading

import pytest

from coachbox.envs import ExternalEnv
from coachbox.trainers.play.session import Session
from coachbox.trainers.policies import load_policy
from coachbox.trainers.policies.players import Player
from coachbox.tui.play.app import PlayApp
from support.screen import Screen
from support.toys import Echo, Nim


def play(env, script, agent="random", human=True, size=(80, 24)):
    player = Player(agent, load_policy(agent))
    config = ExternalEnv(env_id="Toy-v0")
    app = PlayApp(Session(env, config, player, player, 0, human=human, drawn=True))

    async def session():
        async with app.run_test(size=size) as pilot:
            screen = Screen(pilot)
            await screen.shows("seed 0")
            await script(screen)

    asyncio.run(session())
    assert app.stepper.finish()
    return app.return_value


def test_a_person_takes_only_legal_actions_and_swaps_seats_with_a_running_summary():
    async def script(screen):
        await screen.shows("you in seat 0 against greedy", "[/b]")
        await screen.press("1", "3")
        await screen.shows("YOU LOST", "0 won, 0 drawn, 1 lost")
        await screen.press("2", "n")
        await screen.shows("you in seat 1", "greedy played one", "YOUR MOVE")
        await screen.press("2", "3")
        await screen.shows("YOU WON", "1 won, 0 drawn, 1 lost")

    assert play(Nim(stones=4), script, "greedy") is None


@pytest.mark.parametrize(
    ("space", "keys", "paid"),
    [
        ("arrows", "up x right 3", 1 + 3 + 2),
        ("one", "left 8 space", -2 + 1.5),
        ("many", "down enter 2 7 enter up enter", 1 + 27 + 26),
        ("choices", "right right enter down right right space enter", 1 + 3 + 3),
        ("open", "enter down right enter enter", 0.5),
    ],
)
def test_each_kind_of_action_is_given_by_keys(space, keys, paid):
    env = Echo(space, agents=1)

    async def script(screen):
        await screen.press(*keys.split())
        await screen.shows("ENDED")

    play(env, script)
    assert env.paid == paid


def test_a_person_steers_a_whole_team_or_one_of_it():
    env, taken = Echo("arrows", length=9, agents=12), []
    env.step = lambda actions: taken.append(actions) or Echo.step(env, actions)

    async def script(screen):
        await screen.shows("All 12 agents")
        await screen.press("right")
        await screen.until(lambda: taken)
        await screen.press("tab", "tab", *["up"] * 8)
        await screen.shows("ENDED")
        await screen.press("n")
        await screen.shows("You steer agent 1. random plays the rest.")

    play(env, script)
    assert set(taken[0]) == {3}
    assert {int(actions[1]) for actions in taken[1:]} == {1}
    assert len({int(actions[0]) for actions in taken[1:]}) > 1


def test_a_watched_agent_pauses_steps_once_and_goes_on_to_the_next_episode():
    env = Echo(length=None)

    async def script(screen):
        await screen.until(lambda: env.steps > 1)
        await screen.press("space", "n")
        await screen.shows("PAUSED", "seed 1")
        await screen.press("right", "right")
        await screen.until(lambda: env.steps == 2)
        await asyncio.sleep(0.3)
        assert env.steps == 2
        env.length = 5
        await screen.press(*"++++", "space")
        await screen.shows("16x", "seed 2", "1 played")

    play(env, script, human=False)


def test_keys_work_while_a_step_hangs():
    env, release = Echo(), threading.Event()
    env.step = lambda actions: release.wait(60) and Echo.step(env, actions)

    async def script(screen):
        await asyncio.sleep(0.2)
        await screen.press("space")
        await screen.shows("PAUSED")
        assert env.steps == 0
        release.set()

    play(env, script, human=False)


@pytest.mark.parametrize(("draws", "seen"), [("scenes", "▄"), ("pictures", "█"), (None, "steps:")])
def test_it_shows_the_scene_or_the_picture_or_the_numbers_at_any_size(draws, seen):
    async def script(screen):
        for size in [(30, 5), (8, 3), (120, 40)]:
            await screen.resize(*size)
        await screen.shows(seen)

    assert play(Echo(draws=draws), script) is None
