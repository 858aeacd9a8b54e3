"""A chat model's files: reading its folder, and finding or making the GGUF file that llama.cpp runs."""
