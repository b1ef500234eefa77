"""The prompts for a chain. Their templates are the JSON files here."""

import json
from collections.abc import Mapping
from pathlib import Path

from coachbox.configs.schemas.chain import ChainConfig
from coachbox.trainers.tasks.templates import Templates

_BUILT_IN = Path(__file__).parent


class ChainPrompts(Templates):
    """The built-in templates, with the parts that those in `prompts_dir` replace."""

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
        """What an agent is sent: the query, with the replies of the agents before it."""
        if not earlier:
            return query
        replies = (self.fill("actor", "reply", agent=a, reply=text) for a, text in earlier.items())
        return self.fill("actor", "prompt", query=query, replies="\n\n".join(replies))

    def policies(self, texts: Mapping[str, str]) -> str:
        """Some agents' texts, each under its name."""
        return "\n\n".join(self.fill("critic", "policy", agent=a, policy=texts[a]) for a in texts)
