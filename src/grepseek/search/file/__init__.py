"""Searching one file that has a passage on each line."""
