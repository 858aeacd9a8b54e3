"""Small models that read a question beside a passage: the rerankers, and the reader of answers."""
