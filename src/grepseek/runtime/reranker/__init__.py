"""Reranking: a small model reads a question beside each passage, and scores the pair."""
