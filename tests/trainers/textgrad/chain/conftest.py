"""A scripted model that adds numbers, and errs as its policy says. It proves mechanics only."""

import json
import re
from pathlib import Path

import pytest

SOLVERS = {"sloppy": "Add the numbers, roughly.", "sound": "Add the numbers, and carry the tens."}
CHECKERS = {"sloppy": "Comment on the sum.", "sound": "Repeat the solver's number alone."}

_ROLES = {
    "which of them was at fault": "credit",
    "You are the critic": "loss",
    "You are the gradient engine": "backward",
    "You improve the policy": "optimizer",
    "aggregate and summarize": "reduction",
}


class Sums:
    """The critic works the fault out from the replies that it is shown. `answers[role]` is a
    reply, or a function from the request's text to one."""

    SOLVERS, CHECKERS = SOLVERS, CHECKERS

    def __init__(self, server):
        self.server = server
        self.answers = {
            "solver": self._solve,
            "checker": self._check,
            "credit": self._credit,
            "loss": "LOSS: the sum is wrong.",
            "backward": self._backward,
            "optimizer": self._rewrite,
            "reduction": "In short, carry.",
        }
        server.reply = self._reply

    def asked(self, *roles):
        """The text of each request that was made in these roles."""
        return [text for role, text in map(self._read, self.server.requests) if role in roles]

    @staticmethod
    def tagged(text):
        return f"<IMPROVED_VARIABLE>{text}</IMPROVED_VARIABLE>"

    def _reply(self, body):
        role, text = self._read(body)
        answer = self.answers[role]
        return answer(text) if callable(answer) else answer

    @staticmethod
    def _read(body):
        system, text = body["messages"][0]["content"], body["messages"][-1]["content"]
        agent = "checker" if "<reply from=" in text else "solver"
        role = next((role for words, role in _ROLES.items() if words in system), agent)
        return role, f"{system}\n{text}"

    def _solve(self, text):
        return f"I make it {_sum(text) - 10 * (SOLVERS['sound'] not in text)}"

    def _check(self, text):
        return _solvers_number(text) + ("" if CHECKERS["sound"] in text else " looks fine")

    def _credit(self, text):
        wrong = int(_solvers_number(text)) != _sum(text)
        agent, feedback = ("solver", "A ten was lost.") if wrong else ("checker", "Too wordy.")
        return json.dumps({"assessment": "", "faults": [{"agent": agent, "feedback": feedback}]})

    def _backward(self, text):
        """Names its target, and passes on what it was given, so that a test can trace the path."""
        target = re.search(r"<ROLE> the (\w+ of \w+)", text)[1]
        given = re.search(r"on the LM_OUTPUT: (.*?) </OBJECTIVE", text, re.DOTALL)
        return f"[to the {target}: {given[1] if given else 'from the loss'}]"

    def _rewrite(self, text):
        return self.tagged((SOLVERS if "<ROLE>the policy of solver" in text else CHECKERS)["sound"])


def _sum(text):
    return sum(map(int, re.search(r"(\d+) plus (\d+)", text).groups()))


def _solvers_number(text):
    return re.search(r"I make it (\d+)", text)[1]


@pytest.fixture
def script(chat_server):
    return Sums(chat_server)


@pytest.fixture
def settings(chat_server):
    """A chain whose solver is at fault."""
    rows = [f"{n} plus {2 * n},{3 * n}" for n in range(11, 23)]
    Path("sums.csv").write_text("\n".join(["query,answer", *rows]))
    return {
        "trainer": "textgrad",
        "dataset": "sums.csv",
        "metric": "exact",
        "validation_size": 4,
        "test_size": 3,
        "agents": {"solver": SOLVERS["sloppy"], "checker": CHECKERS["sound"]},
        "num_iterations": 1,
        "trajectories_per_iteration": 2,
        "llm_config": {
            "name": "scripted",
            "base_url": chat_server.url,
            "input_price_per_million": 1,
            "output_price_per_million": 4,
            "retry_wait": 0,
        },
    }
