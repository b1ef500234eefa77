# A language model writes, criticises and rewrites the policy of twenty pistons, with TextGrad.
#
# Choose the model with --model; `coachbox models` lists the choices. Cap it with --budget-usd.
trainer: textgrad

env_id: pistonball
num_pistons: 20
max_cycles: 125
action_mode: discrete # or continuous

# compiled: the model writes rules, whose numbers are tuned on thousands of episodes for nothing.
# llm: the model chooses every action. rule: the formula agent plays, and nothing is trained.
agent_type: compiled
share_policy: true # false gives each piston a text of its own.

paradigm: central_credit # or central_global, or independent
num_iterations: 8
trajectories_per_iteration: 3 # The critic reads the worst episodes.

gate: true # false keeps every rewrite unseen.
