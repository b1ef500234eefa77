"""`compare`, on runs whose scores are known."""

import pytest

from coachbox.configs import load_config
from coachbox.runlog import RunDirectory
from coachbox.runlog.records import events
from coachbox.trainers.evaluation.run_groups import group_runs
from support.terminal import Terminal


def made(shell, name, seed, score, *, folder="runs", trainer="ppo", usage=None, **settings):
    config = {"trainer": trainer, "seed": seed, "exp_name": name, **settings}
    run = RunDirectory.create(shell.folder / folder, name, trainer, config, {})
    common = {"step": 10, "std": 1, "count": 4, "backend": trainer}
    history = [
        events.Evaluated(role="baseline", score=1, **common),
        events.Evaluated(role="periodic", score=1000, **common),
        *([events.Evaluated(role="final", score=score, **common)] if score is not None else []),
        *([events.Spent(total=events.Usage(llm_calls=1, **usage))] if usage else []),
    ]
    status = "stopped" if score is None else "finished"
    summary = events.Summary(status=status, run_dir=str(run.path), steps=10)
    history.append(events.Ended(summary=summary, exit_code=0))
    numbered = (one.model_copy(update={"seq": seq}) for seq, one in enumerate(history, 1))
    run.events.write_text("".join(one.model_dump_json() + "\n" for one in numbered))
    return run


def names_of(groups):
    return [[run["name"] for run in group["runs"]] for group in groups]


def test_seeds_of_one_config_give_a_mean_and_students_interval(shell):
    for seed, score in [(1, 10), (2, 20), (3, 30), (4, None)]:
        made(shell, f"slow-seed{seed}", seed, score, gamma=0.9, agent={"width": 8})
    made(shell, "wide", 1, 5, gamma=0.9, agent={"width": 16})
    names = ("slow-seed1", "wide", "slow-seed2", "slow-seed3", "slow-seed4", "runs/slow-seed1")

    slow, wide = shell.lines("compare", *names)
    assert (slow["seeds"], slow["scored"], slow["score"]) == ([1, 2, 3, 4], 3, 20)
    assert slow["score_interval"] == pytest.approx([20 - 24.841, 20 + 24.841], abs=1e-3)
    assert (wide["score"], wide["score_interval"]) == (5, None)
    assert [slow["settings"], wide["settings"]] == [{"agent.width": 8}, {"agent.width": 16}]

    done = shell.run("compare", *names)
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert rows[0].endswith("SCORE VERDICT COST agent.width")
    assert rows[1] == "slow (4 seeds) 3 of 4 scored 1.00 20.00 ± 24.84 (95%) - 8"
    assert "Only a finished run" in done.stderr
    assert "too narrow" in done.stderr
    more = [made(shell, f"slow-seed{n}", n, n, gamma=0.9, agent={"width": 8}).name for n in (5, 6)]
    assert "bootstrap intervals.\n" in shell.run("compare", *names, *more).stderr


def test_a_seed_that_was_run_again_counts_once(shell):
    for name, seed, score in [("broke", 1, None), ("a", 1, 10), ("again", 1, 10), ("b", 2, 20)]:
        made(shell, name, seed, score)
    groups = shell.lines("compare", "broke", "a", "again", "b")
    assert names_of(groups) == [["broke"], ["a", "b"], ["again"]]


def test_a_steered_run_stands_apart_unless_only_its_budget_changed(shell):
    made(shell, "plain", 1, 10, rate=0.1, budget_usd=1)
    steered = made(shell, "steered", 2, 10, rate=0.5, budget_usd=1)
    steered.write_config(steered.read_config() | {"rate": 0.1})
    richer = made(shell, "richer", 3, 10, rate=0.1, budget_usd=1)
    richer.write_config(richer.read_config() | {"budget_usd": 2})
    groups = shell.lines("compare", "plain", "steered", "richer")
    assert names_of(groups) == [["plain", "richer"], ["steered"]]
    assert groups[1]["settings"] == {"at_first.rate": 0.5}


def test_trainers_differ_by_name_and_their_scores_come_with_a_caveat(shell):
    made(shell, "a", 1, 10, gamma=0.9)
    made(shell, "b", 1, 0.5, trainer="evolution", population=8)
    assert shell.lines("compare", "a", "b")[1]["settings"] == {"trainer": "evolution"}
    assert "not all measured alike" in shell.run("compare", "a", "b").stderr


def test_many_settings_get_a_table_that_shows_where_long_texts_part(shell):
    start = "You are a careful assistant who reads reviews.\n" * 3
    for name, number, end in [("a", 1, "Be brief."), ("b", 2, "\x1b[2JBe kind.")]:
        made(shell, name, 1, 1, prompt=start + end, **dict.fromkeys("wxyz", number))
    shown = shell.run("compare", "a", "b").stdout
    (prompt,) = (line for line in shown.partition("SETTING")[2].splitlines() if "prompt" in line)
    assert "Be brief." in prompt
    assert "Be kind." in prompt
    assert "\x1b" not in shown


def test_settings_that_would_wrap_on_a_terminal_go_below(shell, until):
    for name in "ab":
        made(shell, name, 1, 1, first=name * 30, second=name * 30)
    assert "SETTING" not in shell.run("compare", "a", "b").stdout
    terminal = Terminal(shell, "compare", "a", "b")
    until(lambda: terminal.output.count(b"b" * 30) == 2)
    assert max(map(len, terminal.output.splitlines())) <= 80


def test_a_cost_with_an_unknown_part_is_unknown(shell):
    made(shell, "a", 1, 1, usage={"cost_usd": 0.25})
    made(shell, "b", 2, 1, usage={"cost_usd": 1.0})
    made(shell, "c", 3, 1, usage={"unpriced_calls": 1})
    assert shell.lines("compare", "a", "b")[0]["cost_usd"] == 1.25
    assert shell.lines("compare", "a", "b", "c")[0]["cost_usd"] is None


def test_namesakes_go_by_their_paths_and_a_wrong_name_prints_no_table(shell):
    paths = [str(made(shell, "same", seed, 1, folder=f"lab{seed}").path) for seed in (1, 2)]
    assert names_of(shell.lines("compare", *paths)) == [paths]
    done = shell.run("compare", paths[0], "nobody", expect=1)
    assert ("There is no run 'nobody'" in done.stderr, done.stdout) == (True, "")


def test_seeds_stay_together_when_a_release_adds_a_setting_or_changes_the_retries(tmp_path):
    now = load_config("chain-textgrad", ["model=mock", "llm_config.timeout=600"]).to_dict()
    then = {key: value for key, value in now.items() if key != "reduce_gradients"}
    then |= {"seed": 1, "llm_config": now["llm_config"] | {"max_retries": 6}}
    old, new = (
        RunDirectory.create(tmp_path, f"seed{config['seed']}", "textgrad", config, {})
        for config in (then, now)
    )
    assert [group["seeds"] for group in group_runs([old, new])] == [[1, 0]]
