"""Files of rules as players."""

from pathlib import Path

import numpy as np
import pytest

from coachbox.configs import ConfigError, Pistonball
from coachbox.runlog.records.team import Version
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies import load_policy
from coachbox.trainers.policies.rules.english import as_english
from coachbox.trainers.policies.rules.language import parse_rules
from coachbox.trainers.policies.teams import team_changes
from coachbox.trainers.policies.teams.export import _team_files

RISE = ("if ball_dx < -15 then up", "otherwise down")
DOWN, STAY, UP = range(3)


def moves(name, pistons=4):
    """Every piston's action, with the ball far to the left of each."""
    spec = spec_of(Pistonball(num_pistons=pistons))
    seen = np.full((pistons, len(spec.fields)), -50, np.float32)
    return load_policy(name).create(spec).table.act(seen, seen, spec).tolist()


def test_rules_are_for_all_but_the_agents_of_a_heading():
    Path("a.txt").write_text("# Rise\n" + "\n".join(RISE) + "\n\n# piston_0, piston_2\nelse stay\n")
    assert moves("a.txt") == [STAY, UP, STAY, UP]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("heading", ["# Piston_0, PISTON_2", "## piston_0,piston_2:"])
def test_a_file_as_people_type_and_save_it_plays_like_the_clean_one(heading, encoding):
    lines = ["```", RISE[0], heading, "Wait.", "RULES:", "else stay", "```"]
    Path("a.txt").write_bytes("\r\n".join(lines).encode(encoding))
    assert moves("a.txt") == [STAY, UP, STAY, UP]


@pytest.mark.parametrize("name", ["agents.txt", "agents.json"])
def test_an_export_plays_and_fits_other_teams_only_while_it_is_shared(name):
    def export(team):
        Path(name).write_bytes(next(file.data for file in _team_files(team) if file.name == name))

    texts = {f"piston_{number}": "Rise behind the ball." for number in range(5)}
    team = team_changes.with_rules(
        team_changes.starting_team(texts, shared=True, edits=()), 0, RISE
    )
    export(team)
    assert moves(name, 4) == [UP] * 4
    own = Version(agents=("piston_4",), source="edit", text="Sink.", rules=("otherwise down",))
    export(team_changes.with_version(team, own))
    assert moves(name, 5) == [UP] * 4 + [DOWN]
    with pytest.raises(ConfigError, match="piston_4"):
        moves(name, 4)
    with pytest.raises(ConfigError, match="piston_5 has no rules"):
        moves(name, 6)


def test_distilled_english_plays_alone_and_is_never_passed_over_in_silence():
    spec = spec_of(Pistonball(num_pistons=4))
    words = as_english(parse_rules(RISE, spec), spec)
    edited = words.replace("-15", "-60")
    Path("a.txt").write_text(edited)
    assert moves("a.txt") == [DOWN] * 4

    for text, warnings in ((words, 0), ("Rise behind the ball.", 0), (edited, 1)):
        Path("a.txt").write_text("\n".join(["# piston_0", text, "Rules:", *RISE]))
        said = []
        source = load_policy("a.txt", warn=said.append)
        for _ in range(2):
            assert source.create(spec).rules[0] == parse_rules(RISE, spec)
        assert len(said) == warnings


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", b"# Nothing yet\n", "there are no rules"),
        ("a.txt", b"Rise, please.", "should read `if FIELD"),
        ("a.txt", b"if ball_dz < 0 then up", "ball_dz"),
        ("a.rules", b"# caf\xe9", "UTF-8"),
        ("a.txt", b"else up\n# piston_0\nelse up\n# piston_0, piston_1\nelse stay", "two headings"),
        ("a.json", b'{"piston_0": {"rules": ["else up",]}}', "line 1: .* delete the comma"),
        ("a.json", b'{"piston_0": {"text": "Rise.", "rules": null}}', "give its run"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(name, data, message):
    Path(name).write_bytes(data)
    with pytest.raises(ConfigError, match=f"{name}.*{message}"):
        moves(name)


@pytest.mark.slow
def test_the_manuals_lander_lands(shell, extra):
    extra("Box2D")
    file = Path(__file__).parents[3] / "examples/lunar_lander.txt"
    end = shell.lines("eval", str(file), "--env", "LunarLanderContinuous-v3", "--episodes", "10")[
        -1
    ]
    assert end["mean_return"] > 240
