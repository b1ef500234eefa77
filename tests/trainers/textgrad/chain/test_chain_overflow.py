"""A long example and a critic with a short context."""

from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("paradigm", ["central_credit", "central_global", "independent"])
def test_a_critic_whose_prompt_overflows_is_shown_less(trains, script, paradigm):
    rows = [f"{n} plus {2 * n}{' please' * 800},{3 * n}" for n in range(11, 23)]
    Path("sums.csv").write_text("\n".join(["query,answer", *rows]))
    overflow, usual = script.server.Fault(400, "Over the context size"), script.server.reply
    script.answers["backward"] = "Carry the tens."

    def reply(body):
        is_critic = script._read(body)[0] in ("credit", "loss", "backward")
        return overflow if is_critic and len(str(body["messages"])) > 5000 else usual(body)

    script.server.reply = reply
    result = trains(paradigm=paradigm)
    assert "Over the context size" in result.log
    assert "No gradient" not in result.log
    assert result.texts[0] == script.SOLVERS["sound"]
