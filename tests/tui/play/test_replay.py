"""Stepping through an episode that is over."""

import asyncio

import pytest

from coachbox.configs.loading.layers import Layer
from coachbox.configs.loading.loader import resolve_env
from coachbox.configs.schemas.envs.duel import Duel
from coachbox.envs import create_host_env
from coachbox.runlog.records.scene import Clip
from coachbox.trainers.evaluation.recordings import as_clip
from coachbox.trainers.play.match import Match
from coachbox.trainers.play.playback import EpisodePlayback
from coachbox.trainers.policies import load_policy, play_episodes
from coachbox.trainers.policies.players import Player
from coachbox.tui.play.replay_app import ReplayApp
from support.screen import Screen

GREEDY = Player("greedy", load_policy("greedy"))
DUEL = Duel(deck1="yugi", deck2="kaiba", max_options=6)


def played(config):
    [episode] = play_episodes(GREEDY.source.create, config, [0])
    return episode


def playback_of(episode):
    playback = EpisodePlayback(
        create_host_env(episode.env), episode, ["ann", "bob"], "it", drawn=True
    )
    playback.compare(None, None)
    return playback


def show(app, script):
    async def run():
        async with app.run_test(size=(80, 24)) as pilot:
            await script(Screen(pilot))

    asyncio.run(run())
    assert app.stepper.finish()
    assert app.return_value is None


@pytest.mark.slow
def test_a_duel_goes_both_ways_by_choice_and_by_turn_and_in_each_view():
    episode = played(DUEL)
    playback = playback_of(episode)
    assert playback.last < len(episode.actions), "turning a page is no frame"
    first = playback.table(0, None)
    mine, theirs = (half.hand[0].name[:7] for half in first.table.halves)
    made = first.made.label[:20]

    async def script(screen):
        await screen.shows("PAUSED", f"0/{playback.last}", mine, theirs, made, "l Log")
        assert "▸" in screen.line(f" {made}")
        await screen.press("v")
        await screen.shows("as ann", mine)
        await screen.hides(theirs)
        await screen.press("v")
        await screen.shows("as bob", theirs)
        await screen.hides(mine)
        await screen.press("v", "down", "down")
        await screen.shows("Turn 3", f"{playback.turn_starts[1]}/")
        await screen.press("left")
        await screen.shows("Turn 2", f"{playback.turn_starts[1] - 1}/")
        await screen.press("end")
        await screen.shows("ANN WON", "ann won by life points", "recorded.")
        await screen.press("up", *"++++", "space")
        await screen.shows("ANN WON", "16x")
        await screen.press("home")
        await screen.shows("Turn 1 ")

    show(ReplayApp(playback), script)


def test_tab_changes_player_on_the_graveyards_and_closes_the_help():
    async def script(screen):
        await screen.shows("PAUSED")
        await screen.press("end")
        await screen.shows("ANN WON")
        await screen.press("g")
        await screen.shows("Graveyard: ann  0 cards", "▸")
        await screen.press("tab")
        await screen.hides("▸")
        await screen.press("escape", "question_mark")
        await screen.shows("Anywhere")
        await screen.press("tab")
        await screen.hides("Anywhere")

    show(ReplayApp(playback_of(played(DUEL))), script)


def test_another_game_shows_its_scene_and_says_when_it_ends_otherwise():
    episode = played(resolve_env([Layer("test", {"env_id": "connect4"})]))
    episode.total_return = 7.0

    async def script(screen):
        await screen.shows("Scene", "Not as recorded: the return is 1, not 7")
        await screen.press("end")
        await screen.shows("ANN WON", "█")
        end = screen.text
        await screen.press("left", "left")
        await screen.shows(f"{len(episode.actions) - 2}/", "PAUSED")
        await screen.press("right", "right")
        await screen.until(lambda: screen.text == end)

    show(ReplayApp(playback_of(episode)), script)


@pytest.mark.slow
def test_watched_duels_play_by_themselves_one_after_another():
    match = Match(create_host_env(DUEL), DUEL, GREEDY, GREEDY, 0, human=False)

    async def script(screen):
        await screen.shows("PLAYING", "seed 0", "greedy 0", "greedy 1", "2/")
        await screen.press("end")
        await screen.shows("drawn")
        await screen.press("n")
        await screen.shows("seed 1", " 0/")

    show(ReplayApp(match.next_playback(), match.next_playback), script)


def test_a_runs_scene_pane_shows_a_duel(drive, run):
    clip = as_clip(played(DUEL), "a duel")
    data = clip.model_dump_json()
    assert len(data) < 300_000
    assert Clip.model_validate_json(data) == clip
    run.scene.write_text(data)

    async def script(screen):
        await screen.shows("A duel", "policy", "opponent", "8000", "Turn 1")
        await screen.shows("Turn 2", "ATK ")

    drive(run, script)
