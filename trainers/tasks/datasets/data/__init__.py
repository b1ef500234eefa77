"""The data sets that ship with coachbox."""
