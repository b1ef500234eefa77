"""The environment in motion, drawn without knowing which it is."""

from textual.content import Content
from textual.strip import Strip

from coachbox.runlog.narration import printable
from coachbox.runlog.scene import Clip
from coachbox.tui.half_blocks import HalfBlocks
from coachbox.tui.raster import between, rasterise

_FRAME_SECONDS = 1 / 16
_REST_SECONDS = 0.5
_PATIENCE_SECONDS = 2.0
"""How long a clip may go on playing once a newer one has come."""
_LAST_PLAYS = 3


class ScenePane(HalfBlocks):
    """Loops the run's newest clip. Once the run is still, it soon is too, and costs nothing."""

    DEFAULT_CSS = "ScenePane { width: 1fr; height: 100%; }"
    BORDER_TITLE = " Scene "

    keep_playing = True
    _clip: Clip | None = None
    _queued: Clip | None = None
    _seconds = 0.0
    _plays_left = 0

    @property
    def has_clip(self) -> bool:
        return self._clip is not None

    def queue(self, clip: Clip) -> None:
        """Play this clip next."""
        self._queued = clip
        if self._clip is None:
            self._advance()

    def on_mount(self) -> None:
        self.set_interval(_FRAME_SECONDS, self._advance)

    def on_resize(self) -> None:
        self._draw()

    def on_show(self) -> None:
        self._draw()

    def render_line(self, y: int) -> Strip:
        if self._clip is None and y == self.size.height // 2:
            return self.muted_line("The first episode is on its way.".center(self.size.width))
        return super().render_line(y)

    def _advance(self) -> None:
        length = (len(self._clip.scenes) - 1) / self._clip.scenes_per_second if self._clip else 0
        over = self._seconds >= length + _REST_SECONDS
        if self._queued and (self._clip is None or over or self._seconds >= _PATIENCE_SECONDS):
            self._clip, self._queued = self._queued, None
            self._seconds, self._plays_left = 0.0, _LAST_PLAYS
            caption = printable(self._clip.caption)
            self.border_title = Content(f" {caption[:1].upper()}{caption[1:]} ")
        elif not over:
            self._seconds += _FRAME_SECONDS
        elif self.keep_playing or self._plays_left > 1:
            self._seconds, self._plays_left = 0.0, self._plays_left - 1
        else:
            return
        self._draw()

    def _draw(self) -> None:
        if self._clip is None or not self.size:
            return
        scenes = self._clip.scenes
        index, share = divmod(self._seconds * self._clip.scenes_per_second, 1)
        first, second = (scenes[min(int(index) + n, len(scenes) - 1)] for n in (0, 1))
        pixels = rasterise(between(first, second, share), self.size.width, 2 * self.size.height)
        self.paint(self.themed(pixels))
