"""A trajectory for a person: in words, as Markdown, and in a browser."""
