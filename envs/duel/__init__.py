"""Yu-Gi-Oh! duels with a stated pool of cards."""
