"""Starting runs, one or several, and printing what they do."""
