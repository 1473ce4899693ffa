"""Charts: their data, how each kind is drawn, and their files."""
