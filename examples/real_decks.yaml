# Self-play with real Yu-Gi-Oh! decks, on ygoenv. Name yours: --set deck=mine.ydk
trainer: ppo
env_id: YGOPro-v1
max_steps: 400
n_history_actions: 8

agent: {preset: duel_agent, rnn: null, amount_scale: 2}
normalize_observations: true

total_timesteps: 150000
num_env_workers: 2 # As many as you have cores.
local_num_envs: 32
num_steps: 64
num_minibatches: 8
update_epochs: 2
learning_rate: 1e-3
anneal_lr: true
gae_lambda: 0.9

eval_temperature: 0
eval_interval: 100
eval_episodes: 32
score_episodes: 128
