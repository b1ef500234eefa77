"""Reading presets, files and flags into a checked config."""
