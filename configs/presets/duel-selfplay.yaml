# One network learns Yu-Gi-Oh! by duelling itself, in under 20 minutes on two cores.
#
# It begins by imitating `greedy`. With `--set init_from=null` it learns from self-play alone.
# Each duel deals both players one of the three built-in decks; `deck` names others.
trainer: ppo
defaults: reference # With auto, what is left out below is chosen to suit the environment.

env_id: duel
reward_shaping: 1.0 # A duel's one result says little about each of its hundred decisions.
# These five spend the time on the decisions that matter.
auto_pass: 0.85
resign_at: 0.7
even_decks: true
max_options: 12
n_history_actions: 4

agent: {preset: duel_agent, rnn: null, amount_scale: 4}
normalize_observations: true

init_from: greedy
imitation_updates: 12
imitation_gradient_steps: 256
imitation_noise: 0.1

total_timesteps: 7500000
num_env_workers: 2
policy_lag: 0 # Waiting for fresh weights costs no time while the workers fill every core.
local_num_envs: 256
num_steps: 64
num_minibatches: 16
update_epochs: 3

learning_rate: 1e-3
anneal_lr: true
gamma: 0.995 # With 1 nothing hurries it, and it can wait until its own deck runs out.
gae_lambda: 0.85
ent_coef: 0.04
final_ent_coef: 0
vf_coef: 0.5
reward_scale: 2.0

eval_opponents: [greedy, random]
eval_temperature: 0 # Scores are of the likeliest move.

# Counted in updates.
log_interval: 2
eval_interval: 120
save_interval: 32

eval_episodes: 128
score_episodes: 256
