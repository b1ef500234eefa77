"""What tests in several folders share. `pyproject.toml` puts it on their path."""
