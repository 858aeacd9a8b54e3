"""Making questions from a corpus, with a teacher model."""
