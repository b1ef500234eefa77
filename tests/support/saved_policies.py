"""Runs with checkpoints that are written by hand, so that no test has to train."""

from pathlib import Path

from pydantic import TypeAdapter

from coachbox.configs.loading.loader import checked_config
from coachbox.runlog import RunDirectory
from coachbox.runlog.records.team import Member, Team, Version
from coachbox.runlog.storage.checkpoints import Header, checkpoint_path, write_checkpoint
from coachbox.trainers.evolution import Individual, PromptGenome
from coachbox.trainers.evolution.loop import LoopState
from coachbox.trainers.policies.teams.trainer import TeamState
from coachbox.trainers.tasks import load_splits

PISTONS = ("piston_0", "piston_1", "piston_2", "piston_3")
GOOD = ("if ball_dx < -15 then up", "otherwise down")


def priced(server, price=1):
    prices = {"input_price_per_million": price, "output_price_per_million": price}
    return {"llm_config": {"model_string": "scripted", "base_url": server.url, **prices}}


def saved(name, state, **settings):
    config = checked_config(settings, name)
    run = RunDirectory.create(Path("runs"), name, config.trainer, config.to_dict(), {})
    header = Header(step=1, config=config.to_dict())
    write_checkpoint(checkpoint_path(run.checkpoints, 1, ".saved"), header, state)
    if getattr(config, "dataset", None):
        splits = load_splits(config, config.seed, validate=config.metric is not None)
        run.data.write_text(splits.model_dump_json())
    return run


def team_state(texts, rules=None):
    team = Team(
        agents=tuple(Member(name=name, version=place) for place, name in enumerate(texts)),
        versions=tuple(
            Version(number=place, agents=(name,), source="start", text=text, rules=rules)
            for place, (name, text) in enumerate(texts.items())
        ),
    )
    return TeamState(team=team).model_dump_json().encode()


def pistons(name, rules=GOOD, **settings):
    """Four pistons with one text, or with these rules."""
    small = {} if "env_id" in settings else {"num_pistons": 4, "max_cycles": 12}
    small |= {"trainer": "search", "env_id": "pistonball"}
    return saved(name, team_state(dict.fromkeys(PISTONS, "Push."), rules), **small | settings)


def talker(name, server, **settings):
    """A model chooses each of its actions."""
    server.reply = lambda _: '{"action": "up"}'
    return pistons(name, trainer="textgrad", agent_type="llm", **priced(server) | settings)


def prompts(name, champion, **settings):
    """A population in which the champion is not the first."""
    everyone = [Individual(PromptGenome.from_text(t), f) for t, f in (("Guess.", 0), (champion, 1))]
    state = TypeAdapter(dict[str, LoopState]).dump_json({"loop": LoopState(individuals=everyone)})
    task = {"trainer": "evolution", "dataset": "sums.csv", "metric": "exact", "test_size": 10}
    return saved(name, state, **task | settings)


def chain(name, texts, **settings):
    task = {"trainer": "textgrad", "dataset": "sums.csv", "metric": "exact", "test_size": 10}
    return saved(name, team_state(texts), agents=list(texts), **task | settings)
