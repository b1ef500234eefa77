"""Taking text away, by the clipboard or a file."""
