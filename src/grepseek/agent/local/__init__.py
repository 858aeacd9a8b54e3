"""What `LocalModel` is made of: a decoder, and the two back ends that run a network for it."""
