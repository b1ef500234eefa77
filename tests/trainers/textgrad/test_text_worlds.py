"""TextGrad where observations and actions are text."""

import json
import random
import re
from pathlib import Path

import pytest

from coachbox.configs import ConfigError
from coachbox.envs import ExternalEnv
from coachbox.trainers.errors import StartError
from coachbox.trainers.evaluation.episodes import LiveEpisode, open_env, replay, spec_of
from coachbox.trainers.evaluation.recordings import from_record

pytestmark = pytest.mark.slow

WORLDS = Path(__file__).parents[2] / "envs" / "text_worlds.py"
METHOD = "Follow the method."


@pytest.fixture
def settings(settings):
    gone = ("num_pistons", "max_cycles", "tune_steps", "evidence_episodes", "gate_episodes")
    kept = {key: value for key, value in settings.items() if key not in gone}
    return kept | {"agent_type": "llm", "env_id": f"{WORLDS}:Recall"}


@pytest.fixture
def script(script):
    def act(text):
        word = re.findall(r"The word is (\w+)", text)
        return f"Let me think.\n**Action:** {word[-1]}" if METHOD in text and word else "pear"

    script.answers |= {"speaker": act, "optimizer": script.tagged(METHOD)}
    script.answers["evaluation"] = script.answers["credit"]  # For one agent.
    return script


@pytest.mark.parametrize("world", ["Recall", "Relay", "RelayAtOnce"])
def test_instructions_are_trained_for_an_agent_or_a_team(trains, script, world):
    result = trains(env_id=f"{WORLDS}:{world}", share_policy=False)
    assert (result.summary.baseline_score, result.summary.score) == (0, 1)
    assert set(result.texts) == {METHOD}
    assert re.search(
        r'<told agent="\w+">The word is .*\n.*<says agent="\w+">pear</says>',
        script.asked("evaluation" if world == "Recall" else "credit")[0],
        re.S,
    )
    assert "Warning" not in result.log


def test_an_agent_has_its_own_episode_as_context_and_nobody_elses(trains, script):
    trains(env_id=f"{WORLDS}:RelayAtOnce", starting_policy="Be brief.")
    guards = [body["messages"] for body in script.server.requests if "named guard" in str(body)]
    second = next(one for one in guards if len(one) > 2)
    assert "Be brief." in second[0]["content"]
    assert [one["content"] for one in second[1:]] == [
        "Wait.",
        "pear",
        "The word is pear. What was it?",
    ]


def test_a_trained_run_is_scored_recorded_and_replayed(shell, script, config_file):
    shell.run("train", config_file(), "--run-name", "r")
    assert shell.lines("eval", "r", "--episodes", "2", "--record", "kept")[-1]["mean_return"] == 1
    assert "A quiz of two questions." in script.asked("speaker")[0]
    episode = from_record(Path("kept/episode-000000.json").read_bytes(), trust=True)
    assert len(list(replay(episode))) == 3
    assert episode.actions[-1][0] in ("fig", "kiwi", "plum", "lime")
    shell.run("export", "r", "--out", "out")
    assert json.loads(Path("out/agents.json").read_text())["agent"]["text"] == METHOD


@pytest.mark.parametrize(
    "command",
    [
        "train --env WORLD",
        "train search.yaml",
        "train cartpole-textgrad --model mock --set env_id=WORLD",
        "eval random --env WORLD",
        "play --env WORLD",
    ],
)
def test_only_a_model_plays_in_text(shell, command):
    Path("search.yaml").write_text(json.dumps({"trainer": "search", "env_id": f"{WORLDS}:Recall"}))
    done = shell.run(*command.replace("WORLD", f"{WORLDS}:Recall").split(), expect=1)
    assert "agent_type: llm" in done.stderr


def test_a_textarena_game_is_trained_by_its_id(trains, script, extra):
    extra("textarena")

    def halve(text):
        low, high = 1, 20
        for guess, hint in re.findall(r"\[(\d+)\]\nThe target number is (\w+)", text):
            low, high = (int(guess) + 1, high) if hint == "higher" else (low, int(guess) - 1)
        return f"[{(low + high) // 2}]" if METHOD in text else "I pass."

    script.answers["speaker"] = halve
    result = trains(env_id="textarena:GuessTheNumber-v0")
    assert (result.summary.baseline_score, result.summary.score) == (0, 1)
    assert "Invalid Move" in script.asked("evaluation")[0]
    assert script.asked("speaker")[-1].count("You are playing Guess The Number") == 1


def test_textarenas_episodes_keep_their_chance_to_themselves(extra):
    extra("textarena")
    config, outside = ExternalEnv(env_id="textarena:2048-v0"), random.getstate()
    with open_env(config) as first, open_env(config) as second:
        one, other = (LiveEpisode(env, config, 3, None) for env in (first, second))
        for move in ["up", "left", "down", "right"] * 2:
            one.step([move])
            other.step([move])
            assert one.turn.observations == other.turn.observations
        assert not one.over
    assert random.getstate() == outside


@pytest.mark.parametrize(
    ("name", "said"), [("TicTacToe-v0", "between rivals"), ("Mastermnd-v0", "Mastermind-v0")]
)
def test_a_game_that_cannot_be_trained_is_refused(extra, name, said):
    extra("textarena")
    with pytest.raises((ConfigError, StartError), match=said):
        spec_of(ExternalEnv(env_id=f"textarena:{name}"))
