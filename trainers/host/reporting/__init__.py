"""What a host writes about its run: events, status, TensorBoard logs and the summary."""
