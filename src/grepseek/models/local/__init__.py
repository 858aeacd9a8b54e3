"""What `LocalModel` is made of: llama.cpp for what it can run, and `transformers` for the rest."""
