import runpy
from pathlib import Path

import pytest
from pydantic import ValidationError

from coachbox.configs.loading.problems import describe_problems
from coachbox.trainers.tasks import Example, TaskSettings, create_metric


@pytest.mark.parametrize(
    ("choice", "kind", "needs_answer"),
    [
        ("Exact", "exact", True),
        ("regex", "regex", True),
        ({"pattern": "a"}, "regex", False),
        ({"pattern": "(?P<answer>a)"}, "regex", True),
        ({"tolerance": 0.5}, "numeric", True),
        ({"kind": "json_schema", "schema": {}}, "json_schema", False),
        ("judge", "judge", False),
        ("package.module:score", "python", False),
    ],
)
def test_each_form_of_a_metric_survives_being_stored(choice, kind, needs_answer):
    settings = TaskSettings(dataset=Path("a.csv"), metric=choice, test_size=5)
    assert TaskSettings(**settings.to_dict()) == settings
    assert (settings.metric.kind, settings.metric.needs_answer) == (kind, needs_answer)
    assert settings.metric.needs_model == (kind == "judge")


def test_files_are_found_from_any_folder_and_no_code_runs(tmp_path):
    Path("mine.py").write_text("open('ran', 'w')")
    Path("schema.json").write_text('{"type": "object"}')
    settings = TaskSettings(dataset="a.csv", metric="mine.py:score")
    assert settings.dataset == str(tmp_path / "a.csv")
    assert settings.metric.code == f"{tmp_path}/mine.py:score"
    assert not Path("ran").exists()
    stored = TaskSettings(metric={"schema": "schema.json"}).to_dict()
    assert stored["metric"]["schema"] == {"type": "object"}


def test_a_function_is_stored_as_a_reference_that_finds_it_again(tmp_path):
    Path("config.py").write_text("def score(query, response, answer):\n    return 0.25\n")
    metric = TaskSettings(metric=runpy.run_path("config.py")["score"]).metric
    assert metric.code == f"{tmp_path}/config.py:score"
    assert create_metric(metric)(Example("q"), "r").value == 0.25


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"metric": "exakt"}, "Did you mean exact?"),
        ({"metric": "mine.py"}, "metric should be FILE.py:FUNCTION"),
        ({"metric": lambda *_: 1}, "metric should be a function defined with `def`"),
        ({"metric": "json_schema"}, "metric.schema is required"),
        ({"metric": {"schema": "gone.json"}}, "gone.json: can't be read"),
        ({"metric": {"kind": "exact", "rubric": "a"}}, "metric.rubric does not apply to exact"),
        ({"metric": {"kind": "regex", "patern": "a"}}, "Did you mean pattern?"),
        ({"metric": {"pattern": "("}}, "metric.pattern should be a regular expression"),
        ({"test_size": 2.5}, "test_size should be a whole number of queries"),
        ({"encoding": "klingon"}, "encoding should name an encoding"),
        ({"delimiter": "::"}, "delimiter should be comma"),
    ],
)
def test_a_bad_setting_names_its_key_and_the_fix(values, message):
    with pytest.raises(ValidationError) as caught:
        TaskSettings(**values)
    assert message in describe_problems(caught.value, lambda _: "a.yaml")
