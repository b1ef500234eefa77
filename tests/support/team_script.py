"""A scripted stand-in for a model, for the loopback server. It proves mechanics, never learning."""

import json
import re
from collections import Counter

GOOD = "Rise when the ball is more than 15 px to my left. Otherwise sink."
OPPOSITE = "Sink when the ball is more than 15 px to my left. Otherwise rise."
ADVICE = "Mind the slope."

_ROLES = {
    "You translate": "compiler",
    "You control": "actor",
    "Your reply is your action": "speaker",
    "You improve the policy": "optimizer",
    "which of them helped": "credit",
    "You are the critic": "evaluation",
    "gradient (feedback) engine": "backward",
    "aggregate and summarize": "reduction",
}


def text_of(body):
    """Everything that a request says."""
    parts = [message["content"] for message in body["messages"]]
    return "\n".join(
        part if isinstance(part, str) else "\n".join(one.get("text", "") for one in part)
        for part in parts
    )


def role_of(body):
    system = body["messages"][0]["content"]
    return next(role for words, role in _ROLES.items() if words in system)


def bought_twice(server):
    return [body for body, n in Counter(map(json.dumps, server.requests)).items() if n > 1]


def tagged(text):
    return f"<IMPROVED_VARIABLE>{text}</IMPROVED_VARIABLE>"


def rules(action, otherwise, field="ball_dx", op="<", value=-15):
    rule = {"when": [{"field": field, "op": op, "value": value}], "action": action}
    return json.dumps({"rules": [rule], "otherwise": otherwise})


def _moves(text):
    return ("up", "down") if GOOD in text else ("down", "up") if OPPOSITE in text else None


def _compile(text):
    moves = _moves(text)
    return rules(*moves) if moves else '{"rules": [], "otherwise": "stay"}'


def _act(text):
    moves = _moves(text) or ("stay", "stay")
    return json.dumps({"action": moves[float(re.search(r"ball_dx: (\S+)", text)[1]) >= -15]})


class Script:
    """`answers[role]` is a reply, or a function from the request's text to one."""

    GOOD, OPPOSITE, ADVICE = GOOD, OPPOSITE, ADVICE
    tagged, rules = staticmethod(tagged), staticmethod(rules)

    def __init__(self, server):
        self.server = server
        credit = {"assessment": "It stalled.", "feedback": [{"agent": "all", "advice": ADVICE}]}
        self.answers = {
            "compiler": _compile,
            "actor": _act,
            "optimizer": tagged(GOOD),
            "credit": json.dumps(credit),
            "evaluation": lambda text: f"It went badly, in {len(text)} letters.",
            "backward": ADVICE,
            "reduction": "In short, the slope.",
        }
        server.reply = self._reply

    def asked(self, role):
        """The text of each request that was made in a role."""
        return [text_of(body) for body in self.server.requests if role_of(body) == role]

    def _reply(self, body):
        answer = self.answers[role_of(body)]
        return answer(text_of(body)) if callable(answer) else answer
