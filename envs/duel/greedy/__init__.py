"""The scripted `greedy` duellist."""
