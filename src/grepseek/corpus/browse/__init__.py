"""Finding one's way among the files that a corpus was cut from, through any searcher."""
