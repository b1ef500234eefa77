"""What a run's files hold."""
