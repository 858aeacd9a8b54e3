"""What `LocalModel` is made of: llama.cpp and the files that it reads, and `transformers` for the rest."""
