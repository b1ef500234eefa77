"""The agent's networks, from observations to distributions and values."""
