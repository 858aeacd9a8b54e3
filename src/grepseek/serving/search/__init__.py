"""What the search server is made of: its routes, workers, cache and limits."""
