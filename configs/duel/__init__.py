"""The cards, decks and settings of the duel."""
