"""Self-play against earlier networks and scripted players too."""
