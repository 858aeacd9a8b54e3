"""Talking to OpenAI-compatible servers, each with habits of its own."""
