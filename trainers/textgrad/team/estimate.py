"""The model calls that TextGrad on a team is likely to make."""

from collections.abc import Iterator

from coachbox.configs import EnvConfig
from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.envs.core.spec import EnvSpec
from coachbox.runlog.records.cost_estimate import CostEstimate
from coachbox.trainers.cost_estimate import Calls, Span, totalled
from coachbox.trainers.evaluation.episodes import MAX_STEPS

_FRAME_TOKENS = 400
_SHORTEST_EPISODE = 10
_SITUATIONS: Span = (10, 500)
"""The different observations that one text meets, at the default resolution."""


def estimate(config: TextGradConfig) -> CostEstimate | None:
    if config.agent_type == "rule":
        return None
    note = "The model acts, so the calls depend on how the episodes go."
    return totalled(list(_calls(config)), [note] if config.acting_model else [])


def playing_calls(config: TextGradConfig, env: EnvConfig, spec: EnvSpec, episodes: int) -> Calls:
    """Estimate the calls of a saved team whose model acts, in so many episodes."""
    settings = env.to_dict()
    longest = settings.get("max_cycles") or settings.get("max_steps") or MAX_STEPS
    fewest = episodes * spec.num_agents * min(_SHORTEST_EPISODE, longest)
    most = episodes * spec.num_agents * longest
    if not config.actor_temperature:
        texts = 1 if config.share_policy else spec.num_agents
        fewest = min(fewest, _SITUATIONS[0])
        most = most if config.observation_resolution else min(most, texts * _SITUATIONS[1])
    return Calls("actor", config.get_episode_llm_config(), (fewest, most), (300, 900), (5, 20))


def _calls(config: TextGradConfig) -> Iterator[Calls]:
    acting, judging = config.get_episode_llm_config(), config.get_textgrad_llm_config()
    iterations, (agents, _) = config.num_iterations, config.likely_size
    policies = 1 if config.share_policy else agents
    read, apart = config.trajectories_per_iteration, config.reduce_gradients
    episodes, longest = (iterations * read, 5000) if apart else (iterations, 3000 + 3000 * read)

    per_episode = {
        "central_credit": (1, 1),
        "central_global": (2, 2),
        "independent": (2, 2 * min(agents, policies)),
    }[config.paradigm]
    sees_frames = judging.is_multimodal and config.paradigm != "independent"
    frames = config.stack_size * _FRAME_TOKENS // per_episode[0] if sees_frames else 0
    critiques = (episodes * per_episode[0], episodes * per_episode[1])
    yield Calls("critic", judging, critiques, (800 + frames, longest + frames), (30, 600))

    # Only a policy that has been given advice is rewritten, and only new prose is compiled.
    most = iterations * policies
    fewest = most if config.paradigm == "central_global" else iterations
    each = 2 if config.reduce_gradients else 1
    yield Calls("optimizer", judging, (fewest, most * each), (900, 3000), (30, 500))
    if config.agent_type == "compiled":
        yield Calls("compiler", acting, (0, 1 + most), (600, 1200), (10, 300))
    else:
        yield Calls("actor", acting, _decisions(config, 1 + most), (300, 900), (5, 20))


def _decisions(config: TextGradConfig, texts: int) -> Span:
    """Estimate the acting calls. At temperature 0 only a new text or observation costs one."""
    trials = 2 + (0 if config.share_policy else config.singles_for_gate or 0)
    played = config.num_iterations * config.episodes_for_evidence + 2 * config.episodes_for_score
    gated = config.num_iterations * trials * config.episodes_for_gate if config.gate else 0
    agents, steps = config.likely_size
    fewest = played * agents * min(_SHORTEST_EPISODE, steps)
    most = (played + gated) * agents * steps
    if config.actor_temperature:
        return fewest, most
    # However fine the ranges, it can't ask more than every decision.
    if config.observation_resolution or config.env_id != "pistonball":
        return min(fewest, _SITUATIONS[0]), most
    return min(fewest, 2 * _SITUATIONS[0]), min(most, texts * _SITUATIONS[1])
