"""Which of a user's files are searched, and telling of those that are not."""
