"""The model calls that a prompt evolution is likely to make."""

from collections.abc import Iterator

from coachbox.configs.schemas.evolution import EvolutionConfig
from coachbox.llm.sizes import likely_tokens
from coachbox.runlog.records.cost_estimate import CostEstimate
from coachbox.trainers.cost_estimate import Calls, example_sizes, totalled
from coachbox.trainers.tasks import load_splits
from coachbox.trainers.tasks.metrics.judge import judge_calls

_OPEN_ENDED_GENERATIONS = 20


def estimate(config: EvolutionConfig) -> CostEstimate:
    open_ended = config.max_queries_per_phase is None
    note = (
        f"With no max_queries_per_phase it may go on for longer than the "
        f"{_OPEN_ENDED_GENERATIONS} generations that are counted."
    )
    return totalled(list(_calls(config)), [note] if open_ended else [], open_ended=open_ended)


def _calls(config: EvolutionConfig) -> Iterator[Calls]:
    answering, reflecting = config.models_in_use()
    params, scored = config.evolutionary, config.metric is not None
    splits = load_splits(config, config.seed, validate=scored)
    first = max(2, params.population_size // 2)
    validation = len(splits.validation)
    test = len(splits.test) if scored else min(len(splits.test), config.test_comparisons)
    minibatch = min(params.minibatch_size, len(splits.train))

    interval = config.actor_critic.update_interval * params.evolution_interval
    longest = config.max_queries_per_phase or _OPEN_ENDED_GENERATIONS * interval
    levels_off = (params.patience + 1) * interval if params.min_improvement else longest
    shortest = min(longest, levels_off)
    children = [params.children * (queries // interval) for queries in (shortest, longest)]
    bootstrap, candidates = config.bootstrap_steps, config.actor_critic.num_candidates
    # Low: no child gets in, and what was asked before is remembered. High: all do, and nothing is.
    responses = (
        (test if scored else 0)
        + first * validation
        + min(bootstrap + shortest, len(splits.train)) * candidates
        + children[0] * minibatch // 2,
        2 * test
        + first * validation
        + (bootstrap + longest) * candidates
        + children[1] * (2 * minibatch + validation),
    )

    query, answer, reply = example_sizes(splits.train, config.max_response_tokens)
    prompt = likely_tokens("\n\n".join(texts[0] for texts in config.variants.values()))
    examples = params.max_examples * (query + (answer or reply[1])) // 2
    grown = min(prompt + 100 + examples, params.max_prompt_chars // 3)
    reads = ((prompt + query) * 3 // 4, max(prompt, grown) + query)
    yield Calls("actor", answering, responses, reads, reply)

    if config.metric and config.metric.kind == "judge":
        yield judge_calls(reflecting, (test or 1, responses[1]), query, answer, reply)
    if "guided" in params.mutations:
        failures = 4 * (query + reply[1])
        rewrites = (0, first - 1 + children[1])
        yield Calls("optimizer", reflecting, rewrites, (300, 500 + grown + failures), (20, 200))
