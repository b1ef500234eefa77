"""The rules of a duel, as generators: each yields a question and is sent its answer."""
