"""`prompt-scored` on one model, beside randomly chosen examples and GEPA with as many calls.

It needs the peer: pip install gepa. All three get the same split, metric and limit on a response.
Calls are those really made before the test; a repeated request is answered from memory for all.
"""

import argparse
import statistics
from pathlib import Path
from random import Random

import gepa
from gepa.adapters.default_adapter.default_adapter import EvaluationResult

from coachbox.configs import load_config
from coachbox.llm import LLMClient, MemoryAccount, Request
from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.records.calls import read_calls
from coachbox.trainers.tasks import Example, create_metric, load_splits
from common import conclude, summary

SETTINGS = ["test_size=100", "validation_size=30", "max_response_tokens=16"]
REFLECTION_TOKENS = 200


class Account(MemoryAccount):
    """Keeps the last raw reply, since GEPA would be given a reflection even if it is cut off."""

    def record_call(self, call) -> None:
        self.last_reply = call.reply


class Silence:
    def log(self, message: str) -> None:
        pass


class Peers:
    def __init__(self, config) -> None:
        self.config, self.account = config, Account()
        self.client = LLMClient(config.get_llm_config(), self.account)
        self.splits, self.metric = load_splits(config, config.seed), create_metric(config.metric)

    def answer(self, system: str, query: str, turns=()) -> str:
        limit = self.config.max_response_tokens
        return self.client.complete(Request(query, "actor", system, turns, max_tokens=limit)).text

    def test(self, system: str, turns=()) -> float:
        def score(example: Example) -> float:
            return self.metric(example, self.answer(system, example.query, turns)).value

        return statistics.mean(self.client.map(score, self.splits.test))

    def random_examples(self, draw: int) -> float:
        chosen = Random(draw).sample(self.splits.train, self.config.evolutionary.max_examples)
        return self.test(self.config.prompt, tuple(chosen))

    def gepa(self, calls: int) -> tuple[float, int]:
        first = self.account.total.llm_calls

        def made() -> int:
            return self.account.total.llm_calls - first

        def reflect(prompt: str) -> str:
            options = {"temperature": 0.9, "max_tokens": REFLECTION_TOKENS, "draw": str(made())}
            self.client.complete(Request(prompt, "optimizer", **options))
            return self.account.last_reply

        def evaluate(row: dict, response: str) -> EvaluationResult:
            score = self.metric(Example(row["input"], row["answer"]), response)
            return EvaluationResult(score.value, score.feedback or "Correct.")

        train, validation = (
            [{"input": query, "answer": answer, "additional_context": {}} for query, answer in part]
            for part in (self.splits.train, self.splits.validation)
        )
        result = gepa.optimize(
            {"system": self.config.prompt},
            train,
            validation,
            task_lm=lambda messages: self.answer(*(message["content"] for message in messages)),
            evaluator=evaluate,
            reflection_lm=reflect,
            stop_callbacks=lambda state: made() >= calls or state.total_num_evals > 20 * calls,
            logger=Silence(),
            seed=self.config.seed,
        )
        spent = made()
        return self.test(result.best_candidate["system"]), spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--draws", type=int, default=3, help="of random examples")
    parser.add_argument("--folder", type=Path, default=Path("runs/benchmark"), help="keeps the run")
    options = parser.parse_args()
    settings = [*SETTINGS, f"model={options.model}", *options.set]
    config = load_config("prompt-scored", settings)

    flags = [word for setting in settings for word in ("--set", setting)]
    train = ("train", "prompt-scored", "--run-name", "prompt-scored", "--resume-if-exists")
    end = summary(options.folder, *train, *flags)
    run = RunDirectory.open(Path(end["run_dir"]))
    held_out = {example.query for example in load_splits(config, config.seed).test}
    calls = sum(call.prompt not in held_out for call in read_calls(run.calls))
    champion = Follower(run).new_population().ranking[0]
    print(f"Exact match on {len(held_out)} test items of {config.dataset}, with {options.model}")
    print(f"the bare prompt    {end['baseline_score']:.0%}")
    print(f"prompt-scored      {end['score']:.0%}  in {calls} calls")
    print(f"  {champion.system!r}, with {len(champion.examples)} examples", flush=True)

    peers = Peers(config)
    with peers.client:
        draws = [peers.random_examples(draw) for draw in range(options.draws)]
        listed = ", ".join(f"{score:.0%}" for score in draws)
        print(
            f"random examples    {statistics.mean(draws):.0%}  in no calls ({listed})", flush=True
        )
        print("gepa               {:.0%}  in {} calls".format(*peers.gepa(calls)))
    lift = end["score"] - end["baseline_score"]
    conclude({f"at least 30 points over the bare prompt ({100 * lift:+.0f})": lift >= 0.3})


if __name__ == "__main__":
    main()
