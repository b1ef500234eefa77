"""Reading and splitting data sets."""
