import json
import stat
from pathlib import Path

import pytest

from coachbox.runlog import RunDirectory, RunError, find_run, list_runs
from coachbox.runlog.storage.directory import SWEEP, runs_folder


def create(name, folder=Path("runs")):
    return RunDirectory.create(folder, name, "ppo", {"seed": 1}, {})


def test_a_run_is_private_and_is_found_by_name_or_path():
    run = create("first")
    assert stat.S_IMODE(run.path.stat().st_mode) == 0o700
    assert find_run("first", Path("runs")) == find_run("runs/first/", Path("elsewhere")) == run
    assert list_runs(Path("runs")) == [Path("runs/first")]


def test_paths_may_be_text_and_the_runs_folder_has_its_default():
    run = create("first")
    assert find_run("first") == find_run("first", "runs") == RunDirectory.open("runs/first") == run
    assert list_runs() == list_runs("runs") == [Path("runs/first")]
    with pytest.raises(RunError, match="Did you mean first"):
        find_run(Path("frist"))


def test_a_name_in_use_is_never_overwritten():
    create("first").write_config({"seed": 2})
    Path("runs/notes").mkdir()
    RunDirectory.create(Path("runs"), "grid", SWEEP, {}, {})
    advice = {"first": "--resume-if-exists", "notes": "is no run", "grid": "is a sweep"}
    for name, words in advice.items():
        with pytest.raises(RunError, match=f"exists already.*{words}"):
            create(name)
    assert find_run("first", Path("runs")).read_config() == {"seed": 2}
    assert sorted(path.name for path in Path("runs").iterdir()) == sorted(advice)


@pytest.mark.parametrize("name", ["", "..", ".hidden", "-x", "a/b", "a\nb", "a" * 300])
def test_a_name_that_is_no_plain_folder_is_refused(name):
    with pytest.raises(RunError, match="can't name a run"):
        create(name)


def test_a_runs_folder_that_cannot_be_made_is_named():
    Path("file").touch()
    with pytest.raises(RunError, match="Can't make a run in file/runs"):
        create("first", Path("file/runs"))


def test_a_mistyped_run_gets_a_suggestion():
    create("first")
    with pytest.raises(RunError, match="Did you mean first"):
        find_run("frist", Path("runs"))


@pytest.mark.parametrize(
    ("content", "said"),
    [(json.dumps({"format_version": 99}), "Upgrade"), ("{", "damaged"), ("{}", "not describe")],
)
def test_a_run_that_cannot_be_read_says_why(run, content, said):
    (run.path / "run.json").write_text(content)
    with pytest.raises(RunError, match=said):
        RunDirectory.open(run.path)


def test_the_flag_beats_the_variable_which_beats_the_default(monkeypatch):
    assert runs_folder() == Path("runs")
    monkeypatch.setenv("COACHBOX_RUNS_DIR", "variable")
    assert (runs_folder(), runs_folder("flag")) == (Path("variable"), Path("flag"))
