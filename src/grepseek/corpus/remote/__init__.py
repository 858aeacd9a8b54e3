"""A corpus behind a search server: the client, and what the two say to each other."""
