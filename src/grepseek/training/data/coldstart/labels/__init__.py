"""The tutor that needs no teacher: it works from a question set's own labels."""
