"""The pool of cards, decks of them and files about them. Nothing here loads the rules engine."""
