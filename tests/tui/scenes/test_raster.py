from itertools import groupby

import pytest

from coachbox.runlog.records.scene import Circle, Rectangle, Scene
from coachbox.tui.scenes.raster import between, rasterise


def picture(scene, width, height):
    return ["".join((cell or ".")[0] for cell in row) for row in rasterise(scene, width, height)]


def test_a_scene_is_centred_stands_on_the_floor_and_is_cut_at_the_edges():
    shapes = (
        Rectangle(x=0, y=0, width=20, height=10, colour="agent"),
        Circle(x=40, y=20, radius=20, colour="object"),
        Rectangle(x=-900, y=-900, width=10, height=10, colour="goal"),
    )
    assert picture(Scene(width=50, height=40, shapes=shapes), 7, 4) == [
        "....oo.",
        "...oooo",
        "...oooo",
        ".aa.oo.",
    ]


@pytest.mark.parametrize("width", range(62, 200, 7))
def test_tiles_come_out_equally_wide_and_apart_at_any_width(width):
    bars = [Rectangle(x=14 + 40 * i, y=0, width=32, height=9, colour="agent") for i in range(20)]
    floor = picture(Scene(width=820, height=9, shapes=bars, tile=40), width, 9)[-1]
    widths = [len(list(run)) for cell, run in groupby(floor) if cell == "a"]
    assert widths == widths[:1] * 20


def test_motion_is_filled_in_between_scenes_of_the_same_shapes():
    def ball_at(*places):
        return Scene(
            width=9, height=9, shapes=[Circle(x=x, y=1, radius=1, colour="object") for x in places]
        )

    assert between(ball_at(0), ball_at(8), 0.25) == ball_at(2)
    assert between(ball_at(0), ball_at(8, 9), 0.25) == ball_at(0)


def test_a_wall_of_tiles_too_small_for_whole_pixels_has_no_cracks():
    wall = tuple(Rectangle(x=0, y=y, width=1, height=1, colour="ground") for y in range(37))
    pixels = rasterise(Scene(width=37, height=37, shapes=wall, tile=1), 40, 40)
    assert all(row[0] == "ground" for row in pixels)
