import warnings
from random import Random

from pettingzoo.test import api_test, seed_test

from coachbox.envs.duel import Option
from coachbox.envs.duel.aec import MORE_OPTIONS, env


def test_it_passes_pettingzoos_own_tests():
    with warnings.catch_warnings(action="ignore"):  # They advise against any Dict space.
        api_test(env(), num_cycles=600)
        seed_test(env, num_cycles=200)


def test_the_mover_is_given_each_option_as_data_and_in_words_and_the_end_pays_both():
    duel, chance, paid, labels = env(render_mode="ansi", max_options=4), Random(0), {}, set()
    duel.reset(seed=0)
    for agent in duel.agent_iter():
        seen, reward, terminated, truncated, info = duel.last()
        if terminated or truncated:
            paid[agent] = reward
            assert info["ending"] in ("life points", "deck-out")
            duel.step(None)
            continue
        assert seen["action_mask"].sum() == len(info["options"]) == len(info["labels"])
        assert all(isinstance(option, Option) for option in info["options"][:-1])
        [waiting] = set(duel.agents) - {agent}
        assert not duel.observe(waiting)["observation"]["options"].any()
        labels.update(info["labels"])
        duel.step(chance.randrange(len(info["options"])))
    assert sorted(paid.values()) == [-1, 1]
    assert labels >= {MORE_OPTIONS, "End the turn"}
    assert "player_1 began turn 2" in duel.render()
