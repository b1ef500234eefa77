"""Drawing two segments for the person who compares them."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from coachbox.envs.adapters.observations import LONE_KEY
from coachbox.envs.core.spec import EnvSpec
from coachbox.envs.core.words import has_named_fields
from coachbox.runlog.errors import Warn
from coachbox.runlog.records.clip_pairs import ClipPair, Side
from coachbox.runlog.records.scene import Clip
from coachbox.trainers.errors import TrainingError, explain
from coachbox.trainers.evaluation.episodes import Episode, open_env, replay
from coachbox.trainers.evaluation.filming import NothingToDrawError
from coachbox.trainers.evaluation.pixel_clips import as_matching_clips
from coachbox.trainers.evaluation.render_worker import RenderWorker, needs_worker
from coachbox.trainers.feedback.comparisons import Pair, Segment
from coachbox.trainers.ppo.preferences.candidates import Candidate

_OBSERVED_TRACES, _ACTION_TRACES = 12, 4
_UNSEEDED = "an episode does not repeat from its seed. Draw all randomness from the seed of reset."

_Traces = dict[str, tuple[float, ...]]


class PairDrawer:
    """Draws scenes, or else the environment's own pictures. There are always traces."""

    def __init__(self, spec: EnvSpec, steps_per_second: float, warn: Warn) -> None:
        self._spec, self._rate, self._warn = spec, steps_per_second, warn
        self._ways: list[Callable[[Sequence[Episode], Sequence[int]], Sequence[Clip]]]
        self._ways = [self._scenes, self._frames]
        self._worker = RenderWorker()

    def draw(self, first: Candidate, second: Candidate) -> ClipPair:
        segments = first.segment, second.segment
        pictures, traces = self._pictures(first, second), _traces(self._spec, segments)
        a, b = (
            Side(picture=pictures[n], traces=traces[n], ends=segments[n].terminated) for n in (0, 1)
        )
        return ClipPair(sides=(a, b), seconds=max(map(len, segments)) / self._rate)

    def close(self) -> None:
        self._worker.close()

    def _pictures(self, *pair: Candidate) -> Sequence[Clip | None]:
        episodes = [one.episode for one in pair]
        starts = [len(one.episode.actions) - len(one.segment) for one in pair]
        while self._ways:
            try:
                clips = self._ways[0](episodes, starts)
                if all(map(_repeats, pair)):
                    return clips
                raise TrainingError(_UNSEEDED)
            except NothingToDrawError:
                pass
            except Exception as error:
                self._warn(f"Can't draw the clips, so they are shown as traces: {explain(error)}")
                self._ways[1:] = []
            del self._ways[0]
        return None, None

    def _scenes(self, episodes: Sequence[Episode], starts: Sequence[int]) -> list[Clip]:
        clips = []
        for episode, start in zip(episodes, starts, strict=True):
            with closing(replay(episode)) as steps:
                scenes = [env.scene() for env in islice(steps, start, None)]
            if not all(scenes):
                raise NothingToDrawError
            drawn = tuple(filter(None, scenes))
            clips.append(Clip(caption="", scenes=drawn, scenes_per_second=self._rate))
        return clips

    def _frames(self, episodes: Sequence[Episode], starts: Sequence[int]) -> list[Clip]:
        draw = partial(as_matching_clips, others=episodes[1:], starts=starts)
        if needs_worker(episodes[0].env):
            return self._worker.draw(draw, episodes[0])
        return draw(episodes[0])


def _repeats(candidate: Candidate) -> bool:
    """Whether a replay, from which pictures are drawn, comes to the segment's last observation."""
    episode = candidate.episode
    with open_env(episode.env) as env:
        seen = env.reset(episode.seed)
        for actions in episode.actions[:-1]:
            step = env.step(actions.copy())
            if step.terminated or step.truncated:
                return False
            seen = step.observations
    pairs = zip(*map(jax.tree.leaves, (seen, candidate.segment.observations)), strict=True)
    return all(np.allclose(again, first[-1], rtol=1e-3, atol=1e-3) for again, first in pairs)


def _traces(spec: EnvSpec, pair: Pair) -> list[_Traces]:
    """For each segment, the first observed values that vary within the pair, and its actions."""
    a, b = observed = [_observed(spec, one) for one in pair]
    names = [name for name in a if len({*a[name], *b[name]}) > 1][:_OBSERVED_TRACES]
    return [
        {name: traces[name] for name in names}
        | dict(_columns("action", one.actions, one.present)[:_ACTION_TRACES])
        for traces, one in zip(observed, pair, strict=True)
    ]


def _observed(spec: EnvSpec, segment: Segment) -> _Traces:
    seen, traces = segment.observations, _Traces()
    for name, values in (seen if isinstance(seen, dict) else {LONE_KEY: seen}).items():
        traces.update(_columns("obs" if name == LONE_KEY else name, values, segment.present))
    if has_named_fields(spec) and len(spec.fields) == len(traces):
        return dict(zip((one.name for one in spec.fields), traces.values(), strict=True))
    return traces


def _columns(
    name: str, values: NDArray[Any], present: NDArray[np.bool_]
) -> list[tuple[str, tuple[float, ...]]]:
    """A team's are means over the agents that are present."""
    if values.ndim > 4:  # A picture.
        return []
    shares = present / present.sum(axis=1, keepdims=True).clip(1)
    means = np.einsum("ta,taf->tf", shares, values.reshape(*values.shape[:2], -1))
    columns = np.nan_to_num(means.round(4), posinf=0, neginf=0).T.tolist()
    names = [f"{name}[{n}]" for n in range(len(columns))] if len(columns) > 1 else [name]
    return list(zip(names, map(tuple, columns), strict=True))
