# TextGrad on an environment that you can't edit, with names and a description of your own.
trainer: textgrad
env_id: MountainCar-v0
agent_type: compiled

world_description: >
  A car stands in a valley, whose floor is at position -0.52. Each step its engine changes its
  velocity by 0.001, and gravity by up to 0.0025. The goal is the flag at position 0.5, on the
  right hill. Each step costs 1, and after 200 the episode is cut off.
observation_fields:
  position: along the road; more is further right
  velocity: position per step; negative is leftward
action_names: [left, coast, right]
