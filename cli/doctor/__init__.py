"""`doctor`'s checks."""
