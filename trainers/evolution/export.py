"""The best prompt, as the files that `export` writes."""

from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.errors import Warn
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records.population import PopulationView
from coachbox.trainers.export import as_json, unreadable
from coachbox.trainers.registry import Export, ExportedFile


def export_prompt(run: RunDirectory, warn: Warn) -> Export:
    follower = Follower(run)
    view = follower.new_board()
    if view is None and run.population.exists():
        raise unreadable(run.population)
    return (_prompt_files(view), follower.view.step) if view and view.ranking else ([], None)


def _prompt_files(view: PopulationView) -> list[ExportedFile]:
    best = view.ranking[0]
    messages = [{"role": "system", "content": best.system}] if best.system else []
    for query, answer in best.examples:
        messages += [{"role": "user", "content": query}, {"role": "assistant", "content": answer}]
    whole = {
        **best.model_dump(mode="json"),
        "messages": messages,
        "lineage": [standing.model_dump(mode="json") for standing in view.lineage],
    }
    # The examples often bring most of the gain, and the text alone would lose it unnoticed.
    lacks = f", without its {counted(len(best.examples), 'example')}" if best.examples else ""
    return [
        ExportedFile("prompt.txt", f"{best.system}\n".encode(), f"the best system prompt{lacks}"),
        ExportedFile(
            "prompt.json", as_json(whole), "the whole prompt as chat messages, and its lineage"
        ),
    ]
