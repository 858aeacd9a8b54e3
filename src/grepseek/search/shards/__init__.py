"""A corpus split among Ray actors."""
