"""Saving an episode: as a JSON record that replays it, as a GIF, and as a clip for the TUI."""

import io
import json
import math
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from coachbox.configs import ConfigError
from coachbox.configs.loading.json_text import parse_json
from coachbox.configs.loading.layers import Layer
from coachbox.configs.loading.loader import resolve_env
from coachbox.configs.loading.problems import describe_problems
from coachbox.configs.loading.reading import as_text
from coachbox.runlog.errors import RunError
from coachbox.runlog.records.scene import Clip, Scene
from coachbox.runlog.records.tabletop import Tabletop
from coachbox.trainers.evaluation.episodes import Episode, replay
from coachbox.trainers.evaluation.filming import NothingToDrawError, film
from coachbox.trainers.trust import require_trust

RECORD_VERSION = 1
_LAST_FRAME_MS = 1000
_SHORTEST_FRAME_MS = 20
"""Browsers slow down anything faster."""
_LONGEST_SKIP_MS = 200
_GIF_FRAMES = 250
_GIF_SECONDS = 3.0
_GIF_SIDES = (200, 1000)
_CLIP_SCENES = 500
_CLIP_SHAPES = 20_000
_CLIP_TABLES = 80


class EpisodeRecord(BaseModel):
    """What `as_record` writes. Keys that a later version adds are passed over."""

    format_version: int
    env: str
    env_settings: dict[str, Any]
    backend: str
    seed: int
    total_return: float = Field(alias="return")
    actions: list[Any]
    length: int | None = None
    success: bool | None = None
    cut_off: bool = False
    seat: int = 0
    players: list[str] = []
    seat_returns: list[float] = []
    result: str | None = None
    ending: str | None = None
    turns: int | None = None
    deal: int | None = None
    fault: str = ""

    def episode(self, name: str, *, trust: bool) -> Episode:
        """Build the episode. If its environment is Python code, that must be trusted."""
        try:
            env = resolve_env([Layer(name, {**self.env_settings, "env_id": self.env})])
            actions = [np.asarray(step) for step in self.actions]
        except ConfigError as error:
            raise RunError(str(error).partition("\n")[0]) from None
        except ValueError:
            raise _not_a_record(name, "a step's actions should all be equally long.") from None
        require_trust(env.needs_trust, name, "read it with trust=True, or replay it", trust=trust)
        return Episode(
            env,
            self.backend,
            self.seed,
            actions,
            total_return=self.total_return,
            success=bool(self.success),
            has_goal=self.success is not None,
            cut_off=self.cut_off,
            seat=self.seat,
            seat_returns=self.seat_returns,
            ending=self.ending,
            turns=self.turns,
            deal=self.deal,
            fault=self.fault,
        )


def make_folder(flag: str, folder: Path) -> None:
    """Make a folder and check that it can be written, so that no episode is played in vain."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ConfigError(
            f"{flag}: can't make the folder {folder}, or write in it: {error.strerror}."
        ) from error


def record_path(folder: Path, seed: int, number: int = 1) -> Path:
    """The file of the `number`th episode with this seed."""
    return folder / f"episode-{seed:06}{f'-{number}' if number > 1 else ''}.json"


def as_record(episode: Episode, players: tuple[str, str] = ("policy", "opponent")) -> bytes:
    """Write the JSON from which an episode can be played again.

    In a game, `players` names the first policy and its opponent.
    """
    settings = episode.env.to_dict()
    game = {
        "seat": episode.seat,
        "players": [players[seat != episode.seat] for seat in range(len(episode.seat_returns))],
        "seat_returns": episode.seat_returns,
        "result": episode.result,
    }
    record = {
        "format_version": RECORD_VERSION,
        "env": settings.pop("env_id"),
        "env_settings": settings,
        "backend": episode.backend,
        "seed": episode.seed,
        **({"deal": episode.deal} if episode.deal is not None else {}),
        "return": episode.total_return,
        "length": len(episode.actions),
        **({"success": episode.success} if episode.has_goal else {}),
        **({"cut_off": True} if episode.cut_off else {}),
        **(game if episode.seat_returns else {}),
        **({"ending": episode.ending} if episode.ending else {}),
        **({"fault": episode.fault} if episode.fault else {}),
        **({"turns": episode.turns} if episode.turns is not None else {}),
        "actions": [
            (step[:, 0] if step.shape[1:] == (1,) else step).tolist() for step in episode.actions
        ],
    }
    return (json.dumps(record) + "\n").encode()


def from_record(data: bytes, name: str = "The record", *, trust: bool = False) -> Episode:
    """Read a record as an episode to `replay`. If it names Python code, it needs `trust`."""
    return parse_record(data, name).episode(name, trust=trust)


def parse_record(data: bytes, name: str) -> EpisodeRecord:
    """Parse and check a record. Raises `RunError`."""
    try:
        values = parse_json(as_text(data, name), name)
    except ConfigError as error:
        raise _not_a_record(name, str(error).removeprefix(name).lstrip(":, ")) from None
    if not isinstance(values, dict):
        raise _not_a_record(name, "it should hold keys with values.")
    version = values.get("format_version")
    if isinstance(version, int) and version > RECORD_VERSION:
        raise RunError(f"{name} is from a newer coachbox. Upgrade to read it.")
    try:
        record = EpisodeRecord.model_validate(values)
    except ValidationError as error:
        first = describe_problems(error, lambda _: "").partition("\n")[0]
        raise _not_a_record(name, first.removeprefix(": ")) from None
    seats = max(1, len(record.seat_returns))
    is_its_deal = record.deal in (None, record.seed - record.seed % seats)
    if record.seed < 0 or not 0 <= record.seat < seats or not is_its_deal:
        raise RunError(f"{name} is damaged: no episode has that seed and seat.")
    return record


def _not_a_record(name: str, cause: str) -> RunError:
    return RunError(f"{name} is not an episode as `eval --record` writes it: {cause}")


def as_gif(
    episode: Episode,
    frames_per_second: float | None = None,
    check: Callable[[], None] = lambda: None,
) -> bytes:
    """Film an episode as a looping GIF that rests on its last frame.

    A long episode, or one that is slow to render, is shown by evenly spaced steps.
    """
    from imageio.v3 import imopen  # Slow to import, and most commands film nothing.

    frames, stride, rate = film(episode, _gif_frame, _GIF_FRAMES, _GIF_SECONDS, check)
    step_ms = 1000 / (frames_per_second or rate)
    frame_ms = max(_SHORTEST_FRAME_MS, step_ms, min(stride * step_ms, _LONGEST_SKIP_MS))
    durations = [round(frame_ms)] * (len(frames) - 1) + [_LAST_FRAME_MS]
    gif = io.BytesIO()
    writer: Any = imopen(gif, "w", extension=".gif", plugin="pillow")
    with writer:
        for frame in frames:
            # Only RGBA gets Pillow's fast palette. Optimising would take longer than all the rest.
            pixels = np.asarray(frame.convert("RGBA"))
            writer.write(pixels, bits=8, duration=durations, loop=0, optimize=False)
    return gif.getvalue()


def as_clip(episode: Episode, caption: str) -> Clip:
    """The episode in drawing primitives, for the TUI. Of a long one, only the start."""
    scenes: list[Scene] = []
    tables: list[Tabletop] = []
    shapes = 0
    with closing(replay(episode)) as steps:
        for env in steps:
            if scene := env.scene():
                scenes.append(scene)
                shapes += len(scene.shapes)
            elif table := env.tabletop(None):
                sketch = table.sketch()
                if not tables or sketch.halves != tables[-1].halves:
                    tables.append(sketch)
            else:
                raise NothingToDrawError(f"{episode.env.env_id} describes no scene.")
            if len(scenes) >= _CLIP_SCENES or shapes >= _CLIP_SHAPES or len(tables) >= _CLIP_TABLES:
                break
    return Clip(
        caption=caption,
        scenes=tuple(scenes),
        tables=tuple(tables),
        seat=episode.seat,
        scenes_per_second=env.frames_per_second,
    )


def _gif_frame(picture: Image.Image) -> Image.Image:
    """A picture in 256 colours, scaled by a whole number toward a comfortable size."""
    side, (least, most) = max(picture.size), _GIF_SIDES
    if side > most:
        picture = picture.reduce(math.ceil(side / most))
    elif side < least:
        grow = math.ceil(least / side)
        size = grow * picture.width, grow * picture.height
        picture = picture.resize(size, Image.Resampling.NEAREST)
    return picture.quantize(method=Image.Quantize.FASTOCTREE)
