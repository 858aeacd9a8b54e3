"""Finds the tables in a sheet or a CSV file, and the name of each value."""
