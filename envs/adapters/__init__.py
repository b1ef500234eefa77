"""Other libraries' environments, behind coachbox's interfaces."""
