"""`eval`, `battle` and the measuring half of `compare`."""
