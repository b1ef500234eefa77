"""An alias: the duel is in `coachbox.envs.duel`."""
