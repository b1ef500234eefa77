import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple

from coachbox.envs.adapters.actions import ActionMap
from coachbox.envs.adapters.failures import UnsupportedError
from coachbox.envs.adapters.observations import ObservationMap


def test_nested_observations_become_a_flat_dict_of_boxes():
    inner = Tuple([Discrete(3, start=-1), MultiDiscrete([2, 3], start=[1, 0])])
    speed = Box(-1e300, 1e300, (), np.float64)
    observations = ObservationMap(Dict(hand=inner, lamps=MultiBinary(2), body=Dict(speed=speed)))
    seen = observations.stack([{"hand": (1, [1, 1]), "lamps": [0, 1], "body": {"speed": 0.5}}])
    assert {name: (rows[0].tolist(), rows.dtype.name) for name, rows in seen.items()} == {
        "hand.0": ([0, 0, 1], "uint8"),
        "hand.1": ([1, 0, 0, 1, 0], "uint8"),
        "lamps": ([0, 1], "uint8"),
        "body.speed": ([0.5], "float32"),
    }
    assert {name: rows[0] for name, rows in seen.items()} in observations.space


@pytest.mark.parametrize(
    ("shape", "shown"),
    [
        ((3, 40, 60), (40, 60, 3)),
        ((12, 11, 11), (11, 11, 12)),
        ((40, 60, 3), (40, 60, 3)),
        ((8, 8, 111), (8, 8, 111)),
        ((3, 3, 2), (3, 3, 2)),
        ((40, 60), (40, 60, 1)),
        ((4, 40, 60, 3), (40, 60, 12)),
    ],
)
def test_channels_come_last_and_boards_are_left_alone(shape, shown):
    space = Box(0, 255, shape, np.uint8)
    observations = ObservationMap(space)
    assert observations.space.shape == observations.stack([space.sample()])[0].shape == shown


def test_an_observation_that_belies_its_space_is_an_error():
    with pytest.raises(UnsupportedError, match=r"shape \(3,\), but its space says \(2,\)"):
        ObservationMap(Box(0, 1, (2,))).stack([np.zeros(3)])
    with pytest.raises(UnsupportedError, match="outside its space"):
        ObservationMap(Discrete(2)).stack([-1])


@pytest.mark.parametrize(
    ("space", "ours", "action", "theirs"),
    [
        (Discrete(3, start=-1), Discrete(3), 0, -1),
        (MultiDiscrete([[2], [3]], start=[[1], [5]]), MultiDiscrete([2, 3]), [1, 2], [[2], [7]]),
        (MultiBinary(2), MultiDiscrete([2, 2]), [1, 0], [1, 0]),
        (Box(-1, 1, (1,), int), MultiDiscrete([3]), [0], [-1]),
        (Box(-1, 1, (2, 1), np.float64), Box(-1, 1, (2,)), [9, 0.5], [[1], [0.5]]),
        (Box(0, 1, ()), Box(0, 1, (1,)), [-3], 0),
        (Tuple([Discrete(2, start=1), MultiBinary(1)]), MultiDiscrete([2, 2]), [1, 0], (2, [0])),
        (
            Dict(a=Box(0, 1, (1,)), b=Box(0, 1, (2,))),
            Box(0, 1, (3,)),
            [0.5, 2, 0],
            {"a": [0.5], "b": [1, 0]},
        ),
    ],
)
def test_a_flat_action_is_rebuilt_inside_its_own_space(space, ours, action, theirs):
    actions = ActionMap(space)
    rebuilt = actions.original(np.array(action))
    assert actions.space == ours
    assert rebuilt in space
    np.testing.assert_equal(rebuilt, theirs)


def test_spaces_beyond_a_network_are_named():
    with pytest.raises(UnsupportedError, match="Text space under mission"):
        ObservationMap(Dict(mission=Text(9), side=Discrete(2)))
    with pytest.raises(UnsupportedError, match="Discrete and Box"):
        ActionMap(Tuple([Discrete(2), Box(0, 1)]))
