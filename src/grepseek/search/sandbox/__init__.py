"""Running the real programs, confined."""
