"""A llama.cpp server that coachbox starts and stops."""
