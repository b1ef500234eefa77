import numpy as np
import pytest

from coachbox.envs import ExternalEnv, create_host_env, create_vector_env


@pytest.fixture(autouse=True)
def _installed(extra):
    extra("mettagrid")


def make(name, **options):
    return create_host_env(ExternalEnv(env_id=f"mettagrid:{name}", env_kwargs=options))


@pytest.mark.slow
def test_the_grid_shows_the_way_to_the_altars():
    env = make("navigation", size=7, walls=0, altars=2, steps=30)
    moves = {name: index for index, name in enumerate(env.spec.action_names)}
    seen, total = env.reset(0), 0.0
    while len(altars := np.argwhere(seen[0, ..., -2]) - 6):  # Tags go agent, altar, wall.
        down, right = altars[0]
        way = ("down" if down > 0 else "up") if down else ("right" if right > 0 else "left")
        step = env.step([moves[way]])
        assert not step.terminated
        seen, total = step.observations, total + step.reward
    assert total == 2
    assert seen[0] in env.spec.observation_space


def test_the_seed_of_an_episode_decides_its_map(sample):
    for env in (make("arena"), create_host_env(sample("metta_world"))):
        first, other, again = env.reset(1), env.reset(2), env.reset(1)
        np.testing.assert_array_equal(first, again)
        assert (first != other).any()


def test_steps_are_mettagrids_own_and_outlive_its_buffers(sample):
    from mettagrid.builder.envs import make_arena
    from mettagrid.envs.pettingzoo_env import MettaGridPettingZooEnv
    from mettagrid.simulator import Simulator

    ours = create_host_env(sample("metta_world", env_kwargs={"as_env": True}))
    theirs = MettaGridPettingZooEnv(Simulator(), world := make_arena(2))
    world.game.map_builder.seed = 5
    tag = next(f.id for f in world.game.id_map().features() if f.name == "tag")
    ours.reset(5), theirs.reset(seed=5)
    grids, cells = [], []
    for actions in np.random.default_rng(0).integers(5, size=(10, 2)):
        grids.append(ours.step(actions).observations[1])
        tokens = theirs.step(dict(enumerate(actions)))[0][1]
        cells.append({divmod(int(place), 16) for place, feature, _ in tokens if feature == tag})
    assert [set(map(tuple, np.argwhere(grid[..., -2:].any(-1)))) for grid in grids] == cells
    assert cells[0] != cells[-1]


def test_a_batch_restarts_on_new_maps():
    config = ExternalEnv(env_id="mettagrid:arena", env_kwargs={"steps": 2})
    envs = create_vector_env(config, 2, workers=0)
    start = envs.reset(0)
    _, step = (envs.step(np.zeros((2, 4), int)) for _ in range(2))
    assert step.terminated.all()
    assert step.rewards.shape == (2, 4)
    assert step.sight.present.all()
    assert (step.sight.observations != start.observations).any()
