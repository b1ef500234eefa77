"""One run of a peer on our settings. `ppo_speed.py` starts it, in the peers' Python."""

import json
import sys
import time
from functools import partial
from typing import Any

_SAME_NAMES = ("gamma", "gae_lambda", "ent_coef", "vf_coef", "max_grad_norm")


def rejax_run(env_id: str, settings: dict[str, Any]) -> dict[str, float]:
    import jax
    from rejax import PPO

    total, agent = settings["total_timesteps"], settings["agent"]
    algorithm = PPO.create(
        env=env_id,
        agent_kwargs={
            "activation": agent["activation"],
            "hidden_layer_sizes": agent["actor_layers"],
        },
        total_timesteps=total,
        eval_freq=total,
        skip_initial_evaluation=True,
        num_envs=settings["local_num_envs"],
        num_steps=settings["num_steps"],
        num_epochs=settings["update_epochs"],
        clip_eps=settings["clip_coef"],
        **{key: settings[key] for key in ("learning_rate", "num_minibatches", *_SAME_NAMES)},
        **{key: settings[key] for key in ("normalize_observations", "normalize_rewards")},
    )
    silent = algorithm.replace(eval_callback=lambda *_: ())
    key = jax.random.PRNGKey(settings["seed"])
    start = algorithm.init_state(key)
    train = jax.jit(lambda state: silent.train(train_state=state)[0]).lower(start).compile()
    began = time.time()
    state = jax.block_until_ready(train(start))
    ended = time.time()
    _, returns = algorithm.eval_callback(algorithm, state, key)
    rate = int(state.global_step) / (ended - began)
    return {"steps_per_second": rate, "trained_at": ended, "score": float(returns.mean())}


def baselines_run(library: str, env_id: str, settings: dict[str, Any]) -> dict[str, float]:
    """Stable-Baselines3, or SBX, which has the same interface."""
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.env_util import make_atari_env, make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecNormalize

    class Clock(BaseCallback):
        """Starts after the first update, so that SBX's compiling is left out."""

        def _on_rollout_start(self) -> None:
            starts.append((time.time(), self.model.num_timesteps))

        def _on_step(self) -> bool:
            return True

    starts: list[tuple[float, int]] = []
    agent, count, rate = settings["agent"], settings["local_num_envs"], settings["learning_rate"]
    atari = settings["atari"]
    assert agent["activation"] == ("relu" if atari else "tanh"), "their networks have that"
    # By default they ask for `rgb_array`, which makes LunarLander much slower.
    make = partial(make_vec_env, env_id, env_kwargs={"render_mode": None})
    if atari:
        single = {"render_mode": None, "frameskip": 1}  # Their wrapper skips the frames.
        games = make_atari_env(
            f"ale_py:{env_id}",
            count,
            settings["seed"],
            env_kwargs=single,
            vec_env_cls=SubprocVecEnv,
        )
        envs = VecFrameStack(games, 4)
    else:
        envs = make(count, seed=settings["seed"])
    seen, paid = settings["normalize_observations"], settings["normalize_rewards"]
    if seen or paid:
        envs = VecNormalize(envs, norm_obs=seen, norm_reward=paid, gamma=settings["gamma"])
    model = __import__(library).PPO(
        "CnnPolicy" if atari else "MlpPolicy",
        envs,
        policy_kwargs={"net_arch": agent["actor_layers"], "log_std_init": agent["log_std_init"]},
        learning_rate=(lambda left: rate * left) if settings["anneal_lr"] else rate,
        n_steps=settings["num_steps"],
        batch_size=count * settings["num_steps"] // settings["num_minibatches"],
        n_epochs=settings["update_epochs"],
        clip_range=settings["clip_coef"],
        seed=settings["seed"],
        device="auto" if atari else "cpu",  # The CPU is their own advice for small networks.
        **{key: settings[key] for key in _SAME_NAMES},
    )
    model.learn(settings["total_timesteps"], Clock())
    ended, (began, skipped) = time.time(), starts[1]
    pace = (model.num_timesteps - skipped) / (ended - began)
    if atari:
        return {"steps_per_second": pace, "trained_at": ended}
    tests = make(10, seed=10**6)
    if seen:
        tests = VecNormalize(tests, training=False, norm_reward=False)
        tests.obs_rms = envs.obs_rms
    score, _ = evaluate_policy(model, tests, 100, deterministic=not settings["eval_temperature"])
    return {"steps_per_second": pace, "trained_at": ended, "score": float(score)}


if __name__ == "__main__":
    peer, env_id, given = sys.argv[1:]
    run = rejax_run if peer == "rejax" else partial(baselines_run, peer)
    print(json.dumps(run(env_id, json.loads(given))))
