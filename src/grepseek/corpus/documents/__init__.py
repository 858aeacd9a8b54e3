"""A user's own files, turned into a corpus."""
