"""Scenes as images."""

from coachbox.envs.core.picture import BACKGROUND, PALETTE, paint
from coachbox.runlog.records.scene import Circle, Rectangle, Scene


def test_the_floor_is_at_the_bottom_and_later_shapes_cover_earlier_ones():
    floor = Rectangle(x=0, y=0, width=4, height=1, colour="ground")
    ball = Circle(x=1, y=1, radius=0.5, colour="object")
    picture = paint(Scene(width=4, height=2, shapes=(floor, ball)), size=40)
    assert picture.shape == (20, 40, 3)
    assert tuple(picture[0, 39]) == BACKGROUND
    assert tuple(picture[19, 39]) == PALETTE["ground"]
    assert tuple(picture[12, 10]) == PALETTE["object"]


def test_a_shape_smaller_than_a_pixel_still_leaves_a_trace():
    speck = Rectangle(x=1, y=1, width=0, height=0.001, colour="goal")
    assert (paint(Scene(width=2, height=2, shapes=(speck,)), size=10) != BACKGROUND).any()
