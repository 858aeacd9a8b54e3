"""Talking to model servers, each with habits of its own."""
