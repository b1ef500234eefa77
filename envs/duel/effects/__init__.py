"""What each card's text does."""
