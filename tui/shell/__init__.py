"""What every screen shares: themes, help, the palette and the terminal's limits."""
