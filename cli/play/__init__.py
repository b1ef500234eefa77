"""`play` and `replay`: episodes that go forward a move at a time."""
