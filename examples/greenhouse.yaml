# TextGrad on an environment of your own, which names its fields and actions itself.
trainer: textgrad
env_id: greenhouse.py:Greenhouse
agent_type: compiled
