"""What a person sends to a run: commands, settings, edits and ratings."""
