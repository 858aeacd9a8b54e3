"""What is trained on: made questions, the cold start, and the teacher that writes them."""
