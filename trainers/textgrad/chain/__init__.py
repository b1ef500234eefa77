"""TextGrad on a chain of named agents that answer a data set."""
