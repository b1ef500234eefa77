# Twenty pistons find a few readable rules by random mutation. No model is needed.
#
# It starts from "stay still", and keeps a change only if it passes the same gate as a model's
# rewrite. That makes it the control which pistonball-textgrad has to beat.
trainer: search

env_id: pistonball
num_pistons: 20
max_cycles: 125

num_iterations: 30 # Rounds, unless it stops gaining.
candidates: 256 # Mutations in a round, each tried on...
screen_episodes: 2 # ...so many episodes of the JAX twin.
gate_episodes: 512 # Enough to notice rules that are faster, but lose one ball in a hundred.
max_rules: 6
