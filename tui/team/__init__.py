"""The page of a team with readable policies."""
