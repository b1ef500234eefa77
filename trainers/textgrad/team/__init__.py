"""TextGrad on a team of agents in an environment."""
