"""`models`."""

from collections.abc import Sequence
from typing import Any

from coachbox.cli.output import Output, print_note
from coachbox.llm import get_llm_config, list_available_models
from coachbox.llm.prices import prices_per_million
from coachbox.llm.readiness import obstacle_to


def models(*, json: bool) -> int:
    """List the predefined models, with their prices and what each still needs. Calls none."""
    output = Output(json=json)
    rows = [_describe(*named) for named in list_available_models().items()]
    if json:
        for row in rows:
            output.record(row)
        return 0
    output.table([("NAME", "$/M IN, OUT", "STATE", "MODEL"), *map(_cells, rows)])
    print_note(
        "\n--model also takes PROVIDER/NAME (such as ollama/qwen3), local:FILE.gguf,\n"
        "local:OWNER/REPOSITORY, a JSON file, or any name with --base-url URL."
    )
    return 0


def _describe(name: str, description: str) -> dict[str, Any]:
    model = get_llm_config(name)
    obstacle, prices = obstacle_to(model), prices_per_million(model) or (None, None)
    # Only a call could tell whether the user's own server is up.
    set_up = "if it is running" if model.base_url and not model.api_key_env_var else "ready"
    return {
        "name": name,
        "description": description,
        "model_string": model.model_string,
        "api_key_env_var": model.api_key_env_var,
        "input_price_per_million": prices[0],
        "output_price_per_million": prices[1],
        "mock": model.is_mock,
        "ready": obstacle is None,
        "state": obstacle.brief if obstacle else set_up,
    }


def _cells(row: dict[str, Any]) -> Sequence[str]:
    prices = row["input_price_per_million"], row["output_price_per_million"]
    if None in prices:
        price = "unknown"
    else:
        price = "{:.2f}, {:.2f}".format(*prices) if any(prices) else "free"
    return row["name"], price, row["state"], row["description"]
