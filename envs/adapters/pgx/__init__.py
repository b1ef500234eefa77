"""pgx's games."""
