"""Many host environments at once, in this thread or in worker processes."""
