"""Whole iterations, through the real client and the real textgrad."""

import json
import re
from itertools import count
from pathlib import Path

import pytest

from coachbox.trainers.policies import evaluate, load_policy, play_episodes

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("paradigm", ["independent", "central_global", "central_credit"])
def test_a_good_rewrite_is_kept_and_the_meters_equal_the_servers(trains, script, paradigm):
    result, server = trains(paradigm=paradigm), script.server
    summary = result.summary
    assert set(result.texts) == {script.GOOD}
    assert summary.baseline_score < 30 < 90 < summary.score
    version = result.team.versions[-1]
    assert version.rules == ("if ball_dx < -15 then up", "otherwise down")
    assert script.ADVICE in version.critique
    assert version.verdict.after - version.verdict.before > version.verdict.noise

    counted = (server.calls, server.input_tokens, server.output_tokens)
    assert (summary.llm_calls, summary.input_tokens, summary.output_tokens) == counted
    assert summary.cost_usd == pytest.approx((counted[1] + 4 * counted[2]) / 1e6)
    calls = {role: usage.llm_calls for role, usage in result.view.usage_by_role.items()}
    assert calls == {"compiler": 1, "optimizer": 1, "critic": 1 if "credit" in paradigm else 2}
    assert not Path("logs").exists()


def test_an_independent_critic_sees_one_agent_and_a_central_one_the_team(trains, script):
    trains(paradigm="independent", share_policy=False)
    for prompt in script.asked("evaluation"):
        assert len(set(re.findall(r"^  (piston_\d):", prompt, re.MULTILINE))) == 1
        assert "ball_x=" not in prompt
    trains()
    prompt = script.asked("credit")[0].split("\nReturn ")[1]
    shown = set(re.findall(r"^  (piston_\d):.* -> stay \(rule 1\)", prompt, re.MULTILINE))
    assert 1 < len(shown) < 8
    assert "ball_x=" in prompt


def test_a_bad_rewrite_is_refused_and_informs_the_next_attempt(trains, script):
    proposals = iter([script.GOOD, script.OPPOSITE, script.GOOD + " That is all."])
    script.answers["optimizer"] = lambda _: script.tagged(next(proposals))
    result = trains(num_iterations=3)
    good, worse, tie = result.team.versions[1:]
    assert [good.kept, worse.kept, tie.kept] == [True, False, False]
    assert tie.verdict.after == tie.verdict.before
    assert set(result.texts) == {script.GOOD}
    for prompt in script.asked("optimizer")[2], script.asked("credit")[-1]:
        assert f"<refused>\n{script.OPPOSITE}" in prompt
        assert f"scored {worse.verdict.after:.2f}" in prompt


def test_without_the_gate_even_a_bad_rewrite_stays(trains, script):
    script.answers["optimizer"] = script.tagged(script.OPPOSITE)
    result = trains(gate=False)
    assert set(result.texts) == {script.OPPOSITE}
    assert "kept unseen" in result.log


def test_the_critic_gets_the_worst_episodes_the_best_and_measured_credit(trains, script):
    Path("start.json").write_text(
        json.dumps({"policies": {"iteration_0": {"team_policy": {"policy": script.GOOD}}}})
    )
    result = trains(policy_path="start.json", trajectories_per_iteration=2)
    stats = json.loads(result.run.policies.read_text())["policies"]["iteration_1"]["training_stats"]
    [prompt], rewards = script.asked("credit"), sorted(stats["rewards"])
    shown = re.findall(r"^Return (\S+) after", prompt, re.M)
    assert shown == [f"{reward:.2f}" for reward in (*rewards[:2], rewards[-1])]
    credit = [agent.credit for agent in result.team.agents]
    assert max(credit) > 10
    assert re.search(r"held still .*piston_0 [-+]\d.*piston_7 [-+]\d", script.asked("credit")[0])
    assert "1. if ball_dx < -15 then up (" in script.asked("optimizer")[0]


def test_advice_reaches_only_the_agent_that_it_names(trains, script):
    feedback = [{"agent": "Piston 6", "advice": "Six only."}, {"agent": "nobody", "advice": "?"}]
    script.answers["credit"] = "Here you are: " + json.dumps({"feedback": feedback})
    result = trains(share_policy=False, gate=False)
    [prompt] = script.asked("optimizer")
    assert "the policy of piston_6" in prompt
    assert "Six only." in prompt
    assert [text == script.GOOD for text in result.texts] == [n == 6 for n in range(8)]
    assert result.view.usage_by_agent["piston_6"].llm_calls == 2


def test_twenty_policies_of_their_own_take_at_most_fifty_calls(trains, script):
    script.answers["optimizer"] = lambda text: script.tagged(
        f"{script.GOOD} I am {re.search('the policy of (piston_[0-9]+)', text)[1]}."
    )
    result = trains(num_pistons=20, max_cycles=125, share_policy=False)
    assert len(set(result.texts)) == 20
    assert script.server.calls <= 50
    player = load_policy(result.run.path)
    assert evaluate(play_episodes(player.create, player.env, range(5))).mean_return > 90


def test_gradients_are_reduced_to_one_on_request(trains, script):
    trains(paradigm="central_global", reduce_gradients=True)
    [reduction], [rewrite] = script.asked("reduction"), script.asked("optimizer")
    assert reduction.count(script.ADVICE) == 3
    assert "In short, the slope." in rewrite
    assert script.ADVICE not in rewrite


def test_a_model_that_acts_is_asked_once_for_each_different_sight(trains, script):
    script.answers["optimizer"] = script.tagged("Keep still.")
    result = trains(
        agent_type="llm", num_pistons=20, max_cycles=125, gate=False, evidence_episodes=3
    )
    acting = script.asked("actor")
    assert len(acting) == len(set(acting)) == result.view.usage_by_role["actor"].llm_calls
    decisions = result.view.series["actor/decisions"].latest
    assert decisions == 3 * 125 * 20
    assert len(acting) <= decisions / 10


@pytest.mark.parametrize("mode", ["discrete", "continuous"])
def test_a_good_text_wins_when_the_model_acts_on_it(trains, script, mode):
    result = trains(agent_type="llm", action_mode=mode, gate_episodes=None, evidence_episodes=3)
    assert result.team.versions[-1].verdict.episodes == 8
    assert result.team.versions[-1].rules is None
    assert result.summary.score > 90


def test_unusable_acting_replies_are_counted_and_move_nothing(trains, script):
    script.answers["actor"] = "I would not go up."
    result = trains(agent_type="llm", gate=False)
    assert result.view.series["model/unusable_replies"].latest > 0
    assert "acting replies were unusable" in result.log
    episode = json.loads(next(result.run.path.glob("episodes/*/*.json")).read_text())
    assert {a for step in episode["transitions"] for a in step["actions"].values()} == {"stay"}


def test_unusable_critiques_and_rules_change_nothing_and_are_told(trains, script):
    verdicts, rules = count(), script.answers["compiler"]
    good = script.answers["credit"]
    script.answers["credit"] = lambda _: good if next(verdicts) >= 1 else "No idea."
    script.answers["compiler"] = lambda text: (
        script.rules("up", "down", field="__import__") if script.GOOD in text else rules(text)
    )
    result = trains(num_iterations=2)
    assert result.view.series["model/unusable_replies"].values == (1, 1)
    assert "No gradient from 1 of the critic's calls" in result.log
    assert "dropped: it could not be compiled" in result.log
    assert len(script.asked("optimizer")) == 1
    assert result.summary.score == result.summary.baseline_score


def test_a_users_starting_text_that_does_not_compile_ends_the_run(trains, script):
    script.answers["compiler"] = "Gladly!"
    mine = {"policies": {"iteration_0": {"team_policy": {"policy": script.GOOD}}}}
    Path("mine.json").write_text(json.dumps(mine))
    failed = trains(expect="failed", policy_path="mine.json")
    assert "starting policy could not be compiled" in failed.summary.reason


def test_advice_for_nobody_is_told(trains, script):
    script.answers["credit"] = json.dumps({"feedback": [{"agent": "the ball", "advice": "Roll."}]})
    assert "advised no agent" in trains().log


def test_only_a_multimodal_critic_is_shown_frames(trains, script, settings):
    def pictures():
        parts = [m["content"] for body in script.server.requests for m in body["messages"]]
        return [
            p["image_url"]["url"]
            for c in parts
            if isinstance(c, list)
            for p in c
            if "image_url" in p
        ]

    trains(trajectories_per_iteration=1)
    assert not pictures()
    seeing = settings["llm_config"] | {"is_multimodal": True}
    trains(trajectories_per_iteration=1, textgrad_llm_config=seeing, stack_size=2)
    assert len(set(pictures())) == 2


def test_acting_and_critique_may_use_different_models(trains, script, settings):
    trains(textgrad_llm_config=settings["llm_config"] | {"name": "wise"})
    models = {(body["model"], "translate" in str(body)) for body in script.server.requests}
    assert models == {("scripted", True), ("wise", False)}


def test_the_formula_agent_plays_without_a_model(trains, script):
    scores = [trains(agent_type="rule", llm_config=None, rule_k=k).summary for k in (0.1, -0.3)]
    assert scores[0].score == scores[0].baseline_score > scores[1].score
    assert scores[0].llm_calls is None
    assert not script.server.requests


def test_the_mock_goes_through_the_loop_and_learns_nothing(trains):
    result = trains(llm_config="mock", paradigm="central_global")
    assert result.summary.mock
    assert result.summary.score == result.summary.baseline_score
    assert not result.team.versions[-1].verdict.kept


def test_copies_go_where_they_are_asked_for(trains, script):
    first = trains(policy_path="p/policy.json", experiments_dir="data", save_gifs=True)
    assert Path("p/policy.json").read_text() == first.run.policies.read_text()
    copies = sorted(path.suffix for path in Path("data", first.run.name).rglob("episode_*"))
    assert copies == [".gif"] * 3 + [".json"] * 3

    assert trains(policy_path="p/policy.json").summary.baseline_score == first.summary.score
    again = trains(policy_path="p/policy.json", start_iteration=0)
    assert again.summary.baseline_score == first.summary.baseline_score
    assert json.loads(Path("p/policy.json").read_text())["current_iteration"] == 3


def test_a_policy_file_that_something_else_has_changed_is_not_overwritten(trains, script):
    theirs = json.dumps({"policies": {"iteration_7": {"team_policy": {"policy": "Theirs."}}}})

    def interfere(_):
        Path("policy.json").write_text(theirs)
        return script.tagged(script.GOOD)

    script.answers["optimizer"] = interfere
    assert "changed by something else" in trains(policy_path="policy.json").log
    assert Path("policy.json").read_text() == theirs
