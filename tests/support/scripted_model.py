"""A model for the small runs, which proves mechanics and never learning. It needs no pytest."""

import itertools
import json
import re
import threading
import zlib

from support.chat_server import ChatServer, _Handler, _Server


class ScriptedModel(ChatServer):
    """No rewrite comes twice, so one that is lost can't be bought again unnoticed."""

    def __init__(self):
        super().__init__()
        self.bills = []
        """The input and output tokens of each completion."""
        self._takes = itertools.count(1)
        self.reply = self.billed_reply

    def go_away(self):
        """Refuse new connections, and drop the open ones at their next request."""
        self.script = [self.DROP] * 1000
        self._http.shutdown()
        self._http.server_close()
        # Bound but not listening, so that no other program gets the port meanwhile.
        self._http = _Server(self._http.server_address, _Handler, False)
        self._http.chat = self
        self._http.server_bind()

    def come_back(self):
        self.script = []
        self._http.server_activate()
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        if self.script:  # Only a server that is serving can be shut down.
            self.come_back()
        super().close()

    def steady_reply(self, body):
        """The same reply to the same request, so that two runs can be compared."""
        return self.billed_reply(body, zlib.crc32(json.dumps(body["messages"]).encode()))

    def billed_reply(self, body, take=None):
        system, said = body["messages"][0]["content"], json.dumps(body["messages"])
        text = self._text(system, body["messages"][-1]["content"], take or next(self._takes))
        self.bills.append(bill := (len(said) // 4, len(text) // 4 + 1))
        usage = {"prompt_tokens": bill[0], "completion_tokens": bill[1]}
        return self.Completion(text, usage=usage)

    def _text(self, system, prompt, take):
        if "You translate" in system:
            rule = {"field": "angular_velocity", "op": ">", "value": _threshold(prompt)}
            return json.dumps({"rules": [{"when": [rule], "action": "right"}], "otherwise": "left"})
        if "which of them was at fault" in system:
            faults = [{"agent": "solver", "feedback": f"Go higher, take {take}."}]
            return json.dumps({"assessment": "Wrong.", "faults": faults})
        if "You improve the policy" in system:
            policy = (
                f"Add numbers below {take % 12}."
                if "Add numbers" in prompt
                else f"Push right above {_threshold(prompt) * (0.5 + take % 7 / 10):.4f} rad/s."
            )
            return f"<IMPROVED_VARIABLE>{policy} Take {take}.</IMPROVED_VARIABLE>"
        if "You improve a system prompt" in prompt:
            return json.dumps({"text": f"Be brief, take {take}."})
        if "<reply from=" in prompt:
            return re.search(r"I make it (\d+)", prompt)[1]
        if asked := re.search(r"(\d+) plus", prompt):
            most = re.search(r"below (\d+)", system)
            total = 2 * int(asked[1]) + bool(most and int(asked[1]) >= int(most[1]))
            return f"I make it {total}" + ("" if most else f", take {take}.")
        advice = [{"agent": "all", "advice": f"Push sooner, take {take}."}]
        return json.dumps({"assessment": "It fell.", "feedback": advice})


def _threshold(text):
    return min(map(float, re.findall(r"above ([\d.]+) rad/s", text)), default=2.0)
