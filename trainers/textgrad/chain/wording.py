"""The chain's prompts, and a chain's work on an example in the words that a critic reads."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from coachbox.configs.schemas.chain import ChainConfig
from coachbox.trainers.textgrad.prompts import Templates

_BUILT_IN = Path(__file__).parent


class Wording(Templates):
    """The JSON files beside this one, under those of `prompts_dir`."""

    def __init__(self, config: ChainConfig) -> None:
        assert config.metric
        names, options = list(config.texts), config.metric.to_dict()
        kind = options.pop("kind")
        given = {key: value for key, value in options.items() if value and key != "function"}
        always = {"order": ", then ".join(names), "last": names[-1], "metric": ""}
        super().__init__(_BUILT_IN, config.prompts_dir, always)
        settings = f" Its settings: {json.dumps(given, ensure_ascii=False)}" if given else ""
        self._always["metric"] = self.fill("metrics", kind) + settings

    def message(self, query: str, earlier: Mapping[str, str]) -> str:
        """What an agent is sent, given what each before it said. The first gets the bare query."""
        if not earlier:
            return query
        return self.fill("actor", "prompt", query=query, replies=self.replies(earlier.items()))

    def replies(self, said: Iterable[tuple[str, str]]) -> str:
        """Some agents' replies, each under its name."""
        return "\n\n".join(self.fill("actor", "reply", agent=a, reply=text) for a, text in said)

    def policies(self, texts: Mapping[str, str]) -> str:
        """Some agents' texts, each under its name."""
        return "\n\n".join(self.fill("critic", "policy", agent=a, policy=texts[a]) for a in texts)
