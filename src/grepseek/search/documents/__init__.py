"""Searching what was read of a folder's documents: the text of each, and their passages."""
