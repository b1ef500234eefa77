"""The commands, their flags and their help. Each imports its work only when it is run."""
