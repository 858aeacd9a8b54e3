"""What evaluation, the cold start and training share: questions, resumable folders and outages."""
