trainer: ppo

env_id: duel

agent: duel_agent

total_timesteps: 4000000
local_num_envs: 64
num_steps: 64
num_minibatches: 8
update_epochs: 1

learning_rate: 1e-3
anneal_lr: true
gamma: 1.0
gae_lambda: 0.9
ent_coef: 0.01
vf_coef: 0.5

eval_opponents: [greedy, random]

log_interval: 5
eval_interval: 100
save_interval: 100
eval_episodes: 64
score_episodes: 128
