"""Planning a pipeline, and sharing its stages between the kernel and the real programs."""
