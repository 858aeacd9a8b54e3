"""Where rebuildable files are kept, and what is remembered of each."""
