"""Getting a corpus."""
