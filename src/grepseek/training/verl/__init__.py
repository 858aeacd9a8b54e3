"""GRPO on verl and Ray, across GPUs and nodes."""
