"""Playing episodes under policy texts, and writing them out for a critic."""
