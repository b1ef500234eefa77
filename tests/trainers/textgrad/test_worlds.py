"""TextGrad away from Pistonball, and from another run's policy."""

import json
import re
import shutil
from functools import partial
from pathlib import Path

import pytest

from coachbox.configs import ConfigError
from coachbox.configs.loading.loader import checked_config
from coachbox.envs import ExternalEnv
from coachbox.runlog.records.team import Rewrite
from coachbox.runlog.steering import commands
from coachbox.runlog.storage.checkpoints import Header, write_checkpoint
from coachbox.trainers.evaluation.episodes import play_episodes, spec_of
from coachbox.trainers.host import train
from coachbox.trainers.host.launch.serving import serve, take_run
from coachbox.trainers.host.settings import stored_config
from coachbox.trainers.policies.rules.language import parse_rules
from coachbox.trainers.policies.rules.table import RulePolicy
from coachbox.trainers.policies.teams import team_changes
from coachbox.trainers.policies.teams.trainer import TeamState
from coachbox.trainers.textgrad import TrajectoryFormatter
from coachbox.trainers.textgrad.team.episodes.transcript import transcribe

WORLDS = Path(__file__).parents[2] / "envs" / "named_worlds.py"
HOMING = "Go left when the offset is above 0. Otherwise go right."
RULES = ("if offset > 0 then left", "otherwise right")
OF_A_TEAM = re.compile(r"(?<!\.)team|piston|\bagents\b|cycle|near the action", re.IGNORECASE)


@pytest.fixture
def settings(settings):
    gone = ("num_pistons", "max_cycles")
    kept = {key: value for key, value in settings.items() if key not in gone}
    return kept | {"env_id": f"{WORLDS}:Drift", "trajectories_per_iteration": 1}


@pytest.fixture
def script(script):
    def compiled(text):
        if HOMING in text:
            return script.rules("left", "right", "offset", ">", 0)
        return '{"rules": [], "otherwise": "left"}'

    def acted(text):
        going_left = HOMING not in text or float(re.search(r"\noffset: (\S+)", text)[1]) > 0
        return json.dumps({"action": "left" if going_left else "right"})

    credit, tagged = script.answers["credit"], script.tagged(HOMING)
    script.answers |= {
        "compiler": compiled,
        "actor": acted,
        "optimizer": tagged,
        "evaluation": lambda text: credit if "JSON alone" in text else "It went badly.",
    }
    return script


def saved(policies, **config):
    """A checkpoint in which each agent has a text and its rules."""
    texts = {name: text for name, (text, _) in policies.items()}
    team = team_changes.starting_team(texts, shared=True, edits=())
    for agent in team.agents:
        team = team_changes.with_rules(team, agent.version, policies[agent.name][1])
    header = Header(step=1, config={"trainer": "search", "env_id": "other", **config})
    write_checkpoint(Path("source.team"), header, TeamState(team=team).model_dump_json().encode())
    return "source.team"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("paradigm", "agent_type"),
    [("independent", "compiled"), ("central_global", "compiled"), ("central_credit", "llm")],
)
def test_a_plain_gymnasium_environment_trains_and_hears_of_no_team(
    trains, script, paradigm, agent_type
):
    small = {"gate_episodes": 3, "env_kwargs": {"steps": 6}} if agent_type == "llm" else {}
    result = trains(paradigm=paradigm, agent_type=agent_type, **small)
    assert result.texts == [HOMING]
    assert result.team.versions[-1].verdict.kept
    assert result.summary.score > result.summary.baseline_score
    said = [json.dumps(body["messages"]) for body in script.server.requests]
    log = result.log.replace(str(Path(__file__).parents[3]), "")  # The checkout may have any name.
    assert not OF_A_TEAM.findall(" ".join([*said, log]))
    critic = script.asked("evaluation")[0]
    assert "- offset (any number): metres right of home" in critic
    assert '"left" (a millimetre that way)' in critic
    assert " won " not in critic
    offsets = re.findall(r"^Step \d+: agent: offset=(\S+)", critic, re.MULTILINE)
    assert len(set(offsets)) == len(offsets) >= 5


def test_the_gate_refuses_a_worse_rewrite_on_the_host_environment(trains, script):
    script.answers["optimizer"] = script.tagged("Always go left.")
    result = trains(init_from=saved({"agent": (HOMING, RULES)}))
    verdict = result.team.versions[-1].verdict
    assert result.texts == [HOMING]
    assert verdict.after < verdict.before


def test_a_run_ends_at_its_budget_and_goes_on_with_more_and_a_persons_edit(trains, script):
    script.answers["optimizer"] = script.tagged("Always go left.")
    first = trains("budget", budget_tokens=1)
    assert not script.server.requests
    host = take_run(first.run)
    commands.send(first.run, Rewrite(agents=("agent",), text=HOMING).as_command())
    summary = serve(
        host, stored_config(first.run).model_copy(update={"budget_tokens": None})
    ).summary
    assert summary.status == "finished"
    assert summary.score > summary.baseline_score


@pytest.mark.slow
def test_pettingzoo_agents_keep_their_names_and_get_credit(trains):
    result = trains(env_id=f"{WORLDS}:Flock")
    assert [agent.name for agent in result.team.agents] == ["duck_0", "duck_1", "duck_2"]
    assert set(result.texts) == {HOMING}
    assert all(agent.credit > 0 for agent in result.team.agents)


def test_cartpole_shows_a_critic_its_angles_and_how_it_fell(trains, script):
    script.answers["compiler"] = '{"rules": [], "otherwise": "left"}'
    trains(env_id="cartpole", gate=False)
    critic = script.asked("evaluation")[0]
    assert not OF_A_TEAM.findall(critic)
    angles = [float(angle) for angle in re.findall(r" angle=(\S+)", critic)]
    assert len(set(angles)) > 6
    assert angles[-2] <= 0.209 <= angles[-1]


def test_an_unfit_environment_is_refused_before_any_call(trains, script):
    result = trains("failed", env_id="Blackjack-v1")
    assert "Box of one axis" in result.summary.reason
    assert not script.server.requests


def test_a_run_starts_from_anothers_text_and_rules_without_compiling_them(trains, script):
    first = trains()
    script.server.requests.clear()
    second = trains(init_from=first.run.name)
    assert second.summary.baseline_score == first.summary.score
    assert (second.team.versions[0].text, second.team.versions[0].rules) == (HOMING, RULES)
    assert not script.asked("compiler")
    history = json.loads(second.run.policies.read_text())["policies"]
    assert history["iteration_0"]["agent_policies"] == {"agent": {"policy": HOMING}}


def test_a_file_of_rules_starts_a_run_with_their_english_as_its_text(trains, script):
    Path("home.txt").write_text("Stale words.\nRules:\n" + "\n".join(RULES))
    start = trains(init_from="home.txt").team.versions[0]
    assert start.rules == RULES
    assert "1. If offset is above 0, go left.\n2. Otherwise, go right." in start.text
    assert not [one for one in script.asked("compiler") if start.text in one]

    Path("home.txt").write_text("if ofset > 0 then left")
    reason = trains("failed", init_from="home.txt").summary.reason
    assert re.search(r"init_from: .*home\.txt.*ofset", reason)
    with pytest.raises(ConfigError, match=r"built-in player.*or a file of rules"):
        trains(init_from="random")


@pytest.mark.slow
@pytest.mark.parametrize("ever_saved", [True, False])
def test_resuming_needs_no_source(trains, ever_saved):
    first = trains(init_from=saved({"agent": (HOMING, RULES)}))
    Path("source.team").unlink()
    if not ever_saved:
        shutil.rmtree(first.run.checkpoints)
    longer = stored_config(first.run).model_copy(update={"num_iterations": 2})
    summary = serve(take_run(first.run), longer).summary
    assert (summary.status, summary.steps) == ("finished", 2)
    assert summary.score == first.summary.baseline_score


@pytest.mark.slow
def test_policies_are_spread_over_a_team_of_another_size(trains):
    flock = {"env_id": f"{WORLDS}:Flock", "gate": False}
    shared = trains(init_from=saved({"agent": (HOMING, RULES)}), **flock)
    assert set(shared.team.starting_texts.values()) == {HOMING}
    policies = {f"a{n}": (f"Policy {n}.", RULES) for n in range(6)}
    thinned = trains(init_from=saved(policies), **flock)
    assert [*thinned.team.starting_texts.values()] == [f"Policy {n}." for n in (1, 3, 5)]
    assert "different policies for 6 agents" in thinned.log


@pytest.mark.parametrize(
    ("config", "rules", "advice"),
    [
        ({"trainer": "ppo"}, RULES, "coachbox distill"),
        ({"agent_type": "rule"}, None, "holds no policy text"),
        ({}, ("if angle > 0 then left", "otherwise right"), "can't play"),
    ],
)
def test_a_source_that_does_not_suit_is_refused(script, settings, config, rules, advice):
    source = saved({"agent": (HOMING, rules)}, **config)
    try:
        reason = train(checked_config(settings | {"init_from": source}, "the test")).reason
    except ConfigError as error:
        reason = str(error)
    assert advice in reason
    assert not script.server.requests


def test_a_long_episode_is_told_by_its_ends_its_extremes_and_small_rewards():
    config = ExternalEnv(env_id=f"{WORLDS}:Drift", env_kwargs={"steps": 400})
    spec = spec_of(config)
    [episode] = play_episodes(partial(RulePolicy, [parse_rules(RULES, spec)]), config, [0])
    told = TrajectoryFormatter.format_trajectory(transcribe(episode))
    shown = [int(step) for step in re.findall(r"^Step (\d+)", told, re.MULTILINE)]
    assert len(shown) <= 72
    assert (shown[:3], shown[-3:]) == ([0, 1, 2], [397, 398, 399])
    assert {step % 2 for step in shown if 50 < step < 350} == {0, 1}
    assert re.search(r"Over all of them: offset -0.000\d+ to \d", told)
    assert "reward -0.00," not in told
    assert "Then time ran out" in told
