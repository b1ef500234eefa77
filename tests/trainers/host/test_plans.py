from pathlib import Path

from coachbox.configs import load_config
from coachbox.runlog import Follower, find_run
from coachbox.trainers.host import train


def test_a_run_warns_of_a_key_that_its_other_settings_leave_idle():
    sizes = ["num_pistons=2", "max_cycles=2", "num_iterations=1", "score_episodes=1"]
    config = load_config("pistonball-textgrad", [*sizes, "agent_type=rule", "gate=false"])
    assert train(config, run_name="formula").status == "finished"
    events = Follower(find_run("formula", Path("runs")), replay=True).new_events()
    messages = [getattr(event, "message", "") for event in events]
    assert "gate has no effect with agent_type: rule, which trains nothing." in messages
