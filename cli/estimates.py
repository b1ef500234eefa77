"""The model calls that a run is likely to make, worked out from its trainer's structure.

The counts follow from the settings. The sizes of the built-in prompts are rounded from mock runs,
and the lengths of a real model's replies are assumptions, so every figure is a range.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from coachbox.configs import RunConfig
from coachbox.configs.schemas.chain import ChainConfig
from coachbox.configs.schemas.evolution import EvolutionConfig
from coachbox.configs.schemas.llm import LLMConfig, LLMRunConfig
from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.llm.prices import Tokens, cost_of
from coachbox.llm.sizes import likely_tokens
from coachbox.trainers.tasks import Splits, load_splits
from coachbox.tui.services import CostEstimate
from coachbox.tui.widgets.costs import dollars

Span = tuple[int, int]
"""Low and high."""

_THINKING: Span = (100, 2000)
"""What a reasoning model adds to each reply."""
SITUATIONS: Span = (10, 500)
"""The different observations that one text meets, at the default resolution."""
_FRAME_TOKENS = 400
_SHORTEST_EPISODE = 10
_OPEN_ENDED_GENERATIONS = 20


@dataclass(frozen=True)
class Calls:
    """The calls of one role, and the tokens of each."""

    role: str
    model: LLMConfig
    count: Span
    reads: Span
    writes: Span

    def size(self, end: int) -> Tokens:
        """At the low end, 0, or the high end, 1."""
        written = self.writes[end] + _THINKING[end] * self.model.is_reasoning
        return Tokens(self.reads[end], min(written, self.model.max_tokens))


def estimate(config: RunConfig) -> CostEstimate | None:
    """None for a run that calls no model. Raises `ConfigError` if its data can't be read."""
    if isinstance(config, TextGradConfig) and config.agent_type != "rule":
        acts = config.agent_type == "llm"
        notes = ["The model acts, so the calls depend on how the episodes go."] * acts
        return totalled(list(_textgrad(config)), notes)
    if isinstance(config, ChainConfig):
        return totalled(list(_chain(config)), [])
    if isinstance(config, EvolutionConfig):
        open_ended = config.max_queries_per_phase is None
        note = (
            f"With no max_queries_per_phase it may go on for longer than the "
            f"{_OPEN_ENDED_GENERATIONS} generations that are counted."
        )
        return totalled(list(_evolution(config)), [note] * open_ended, open_ended=open_ended)
    return None


def forecast(config: RunConfig) -> str | None:
    """A line to read before a run that costs money starts."""
    likely = estimate(config)
    if not (likely and likely.cost_usd and any(likely.cost_usd)):
        return None
    cost = " to ".join(dict.fromkeys(dollars(float(f"{end:.2g}")) for end in likely.cost_usd))
    calls = " to ".join(dict.fromkeys(f"{float(f'{end:.2g}'):,.0f}" for end in likely.calls))
    assert isinstance(config, LLMRunConfig)
    capped = config.budget_usd is not None or config.budget_tokens is not None
    cap = "It stops at its budget." if capped else "Nothing caps it: --budget-usd would."
    return f"Likely {calls} calls and {cost}{' or more' * likely.open_ended}. {cap}"


def _textgrad(config: TextGradConfig) -> Iterator[Calls]:
    acting, judging = config.get_episode_llm_config(), config.get_textgrad_llm_config()
    iterations, (agents, _) = config.num_iterations, config.likely_size
    policies = 1 if config.share_policy else agents
    episodes = iterations * config.trajectories_per_iteration

    per_episode = {
        "central_credit": (1, 1),
        "central_global": (2, 2),
        "independent": (2, 2 * min(agents, 3 * policies)),
    }[config.paradigm]
    sighted = judging.is_multimodal and config.paradigm != "independent"
    frames = config.stack_size * sighted * _FRAME_TOKENS // per_episode[0]
    critiques = (episodes * per_episode[0], episodes * per_episode[1])
    yield Calls("critic", judging, critiques, (800 + frames, 5000 + frames), (30, 600))

    # Only a policy that has been given advice is rewritten, and only a new text is compiled.
    most = iterations * policies
    fewest = most if config.paradigm == "central_global" else iterations
    each = 1 + config.reduce_gradients
    yield Calls("optimizer", judging, (fewest, most * each), (900, 3000), (30, 500))
    if config.agent_type == "compiled":
        yield Calls("compiler", acting, (2, 1 + most), (600, 1200), (10, 300))
    else:
        yield Calls("actor", acting, _decisions(config, 1 + most), (300, 900), (5, 20))


def _decisions(config: TextGradConfig, texts: int) -> Span:
    """At temperature 0 an answer is remembered, so a call is a new text or a new observation."""
    trials = 2 + (0 if config.share_policy else config.singles_for_gate or 0)
    played = config.num_iterations * config.episodes_for_evidence + 2 * config.episodes_for_score
    gated = config.num_iterations * config.gate * trials * config.episodes_for_gate
    agents, steps = config.likely_size
    fewest = played * agents * min(_SHORTEST_EPISODE, steps)
    most = (played + gated) * agents * steps
    if config.actor_temperature:
        return fewest, most
    # However fine the ranges, it can't ask more than every decision.
    if config.observation_resolution or config.env_id != "pistonball":
        return min(fewest, SITUATIONS[0]), most
    return min(fewest, 2 * SITUATIONS[0]), min(most, texts * SITUATIONS[1])


def _evolution(config: EvolutionConfig) -> Iterator[Calls]:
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
        scored * test
        + first * validation
        + min(bootstrap + shortest, len(splits.train)) * candidates
        + children[0] * minibatch // 2,
        2 * test
        + first * validation
        + (bootstrap + longest) * candidates
        + children[1] * (2 * minibatch + validation),
    )

    query, answer, reply = _sizes(splits, config.max_response_tokens)
    prompt = likely_tokens("\n\n".join(texts[0] for texts in config.variants.values()))
    examples = params.max_examples * (query + (answer or reply[1])) // 2
    grown = min(prompt + 100 + examples, params.max_prompt_chars // 3)
    reads = ((prompt + query) * 3 // 4, max(prompt, grown) + query)
    yield Calls("actor", answering, responses, reads, reply)

    if config.metric and config.metric.kind == "judge":
        case = (150 + query + reply[0], 400 + query + answer + reply[1])
        yield Calls("judge", reflecting, (test or 1, responses[1]), case, (10, 150))
    if "guided" in params.mutations:
        failures = 4 * (query + reply[1])
        rewrites = (0, first - 1 + children[1])
        yield Calls("optimizer", reflecting, rewrites, (300, 500 + grown + failures), (20, 200))


def _chain(config: ChainConfig) -> Iterator[Calls]:
    acting, judging = config.models_in_use()
    splits = load_splits(config, config.seed)
    agents, iterations = len(config.agents), config.num_iterations
    test, validation = len(splits.test), len(splits.validation) * config.gate
    singles = agents if config.gate_singles is None else min(agents, config.gate_singles)
    trials = iterations * (1 + singles * (agents > 1))
    # Low: nothing is rewritten. High: everything is, and no earlier reply is of use again.
    fewest = test + validation + min(config.trajectories_per_iteration, len(splits.train))
    lessons = iterations * min(config.episodes_for_evidence, len(splits.train))
    most = 2 * test + lessons + validation * (1 + trials)
    without_one = validation * agents * (agents - 1) // 2

    query, answer, reply = _sizes(splits, config.max_response_tokens)
    if agents > 1:  # Those before the last may reason at any length.
        reply = (reply[0], max(reply[1], min(300, config.max_response_tokens)))
    text = mean_tokens(list(config.texts.values()))
    grown = max(text, min(text + 300, config.max_policy_chars // 3))
    reads = (text + query, grown + query + (reply[1] + 20) * (agents - 1) // 2)
    yield Calls("actor", acting, (fewest * agents, most * agents + without_one), reads, reply)
    if config.metric and config.metric.needs_model:
        case = (150 + query + reply[0], 400 + query + answer + reply[1])
        yield Calls("judge", judging, (test, most + validation * agents), case, (10, 150))

    per_failure = {
        "central_credit": 1 + agents,
        "central_global": 2 + agents * (agents + 1) // 2,
        "independent": 3 * agents,
    }[config.paradigm]
    critiques = config.trajectories_per_iteration * per_failure + agents * config.reduce_gradients
    exchange = 800 + query + answer + agents * (grown + reply[1])
    yield Calls("critic", judging, (0, iterations * critiques), (300, exchange), (30, 250))
    told = 600 + (agents + 3) * grown + 600 * config.trajectories_per_iteration
    yield Calls("optimizer", judging, (0, iterations * agents), (600, told), (30, grown + 100))


def _sizes(splits: Splits, limit: int) -> tuple[int, int, Span]:
    """The tokens of a query, of its answer and of a reply."""
    query = mean_tokens([example.query for example in splits.train])
    answer = mean_tokens([example.answer for example in splits.train if example.answer])
    # Told only to be helpful, a model writes at length. A known answer says how long one is.
    low, high = (answer, answer + 100) if answer else (16, 600)
    return query, answer, (min(low, limit), min(high, limit))


def mean_tokens(texts: Sequence[str]) -> int:
    return round(fmean(map(likely_tokens, texts[:500]))) if texts else 0


def totalled(roles: Sequence[Calls], notes: list[str], *, open_ended: bool = False) -> CostEstimate:
    calls, tokens, costs = [0, 0], [0, 0], [0.0, 0.0]
    unpriced = []
    for role in roles:
        for end in (0, 1):
            size, count = role.size(end), role.count[end]
            calls[end] += count
            tokens[end] += count * (size.input + size.output)
            price = cost_of(role.model, size)
            costs[end] += count * (price or 0)
            unpriced += [role.model.name] * (price is None)
    if unpriced:
        notes.append(f"No price is known for {' or '.join(dict.fromkeys(unpriced))}.")
    if any(role.model.is_mock for role in roles):
        notes.append("The mock only exercises the loop. Nothing is learned.")
    return CostEstimate(
        calls=(calls[0], calls[1]),
        tokens=(tokens[0], tokens[1]),
        cost_usd=None if unpriced else (costs[0], costs[1]),
        calls_by_role={role.role: role.count for role in roles},
        open_ended=open_ended,
        notes=notes,
    )
