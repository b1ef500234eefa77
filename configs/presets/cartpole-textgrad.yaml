# A language model writes, criticises and rewrites the policy of a cart that balances a pole.
#
# Choose the model with --model; `coachbox models` lists the choices. Cap it with --budget-usd.
# To go on from a distill, search or TextGrad run, add --set init_from=RUN.
trainer: textgrad

env_id: cartpole
max_steps: 500

# compiled: the model writes rules, whose numbers are tuned on thousands of episodes for nothing.
# llm: the model chooses every action.
agent_type: compiled

paradigm: central_credit # One call an iteration. The other two take two.
num_iterations: 5
trajectories_per_iteration: 2 # The critic reads the worst episodes.

gate: true # false keeps every rewrite unseen.
