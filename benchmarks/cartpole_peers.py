"""One run of a peer on CartPole. It is started by `cartpole_ppo.py`, in the peers' environment."""

import json
import sys
import time
from typing import Any


def rejax_run(settings: dict[str, Any]) -> dict[str, float]:
    import jax
    from rejax import PPO

    total = settings["total_timesteps"]
    algorithm = PPO.create(
        env="CartPole-v1",
        agent_kwargs={
            "activation": "tanh",
            "hidden_layer_sizes": settings["agent"]["actor_layers"],
        },
        total_timesteps=total,
        eval_freq=total,
        skip_initial_evaluation=True,
        num_envs=settings["local_num_envs"],
        num_steps=settings["num_steps"],
        num_epochs=settings["update_epochs"],
        num_minibatches=settings["num_minibatches"],
        clip_eps=settings["clip_coef"],
        **{key: settings[key] for key in _SAME_NAMES},
    )
    # Neither its compilation nor its evaluation is timed.
    silent = algorithm.replace(eval_callback=lambda *_: ())
    key = jax.random.PRNGKey(settings["seed"])
    start = algorithm.init_state(key)
    train = jax.jit(lambda state: silent.train(train_state=state)[0]).lower(start).compile()
    began = time.perf_counter()
    state = jax.block_until_ready(train(start))
    seconds = time.perf_counter() - began
    _, returns = algorithm.eval_callback(algorithm, state, key)
    return {"steps_per_second": int(state.global_step) / seconds, "score": float(returns.mean())}


def sb3_run(settings: dict[str, Any]) -> dict[str, float]:
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    batch = settings["local_num_envs"] * settings["num_steps"]
    model = PPO(
        "MlpPolicy",  # Two separate tanh networks.
        make_vec_env("CartPole-v1", settings["local_num_envs"], seed=settings["seed"]),
        policy_kwargs={"net_arch": settings["agent"]["actor_layers"]},
        n_steps=settings["num_steps"],
        batch_size=batch // settings["num_minibatches"],
        n_epochs=settings["update_epochs"],
        clip_range=settings["clip_coef"],
        seed=settings["seed"],
        device="cpu",  # Its own advice for small networks.
        **{key: settings[key] for key in _SAME_NAMES},
    )
    began = time.perf_counter()
    model.learn(settings["total_timesteps"])
    seconds = time.perf_counter() - began
    score, _ = evaluate_policy(model, make_vec_env("CartPole-v1", 8), 32, deterministic=False)
    return {"steps_per_second": model.num_timesteps / seconds, "score": float(score)}


_SAME_NAMES = ("learning_rate", "gamma", "gae_lambda", "ent_coef", "vf_coef", "max_grad_norm")

if __name__ == "__main__":
    print(json.dumps({"rejax": rejax_run, "sb3": sb3_run}[sys.argv[1]](json.loads(sys.argv[2]))))
