# One network learns Connect Four by playing both sides against itself, in under ten minutes.
#
# Afterwards, play it: coachbox play --env connect4 --mode human --agent RUN
trainer: ppo
defaults: reference # With auto, what is left out below is chosen to suit the environment.

env_id: connect4

agent:
  shared_layers: [256, 128]
  actor_layers: []
  critic_layers: [64]
  activation: relu

# A step is one move by one player.
total_timesteps: 40000000
local_num_envs: 256
num_steps: 32
num_minibatches: 8
update_epochs: 1

learning_rate: 2e-3
anneal_lr: true
gamma: 0.9 # Win soon, and lose late.
gae_lambda: 0.5
# High, or it only meets its own favourite lines, and then blunders against any other player.
ent_coef: 0.25
final_ent_coef: 0.15
vf_coef: 0.5

eval_opponents: [random, greedy] # The first gives the score.
eval_temperature: 0.25 # Near the likeliest move, but two networks don't repeat one game.

# Counted in updates.
log_interval: 10
eval_interval: 400
save_interval: 800
eval_episodes: 64
score_episodes: 512
