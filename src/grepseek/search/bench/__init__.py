"""Times the engine beside the real programs, in one run, and compares their bytes."""
