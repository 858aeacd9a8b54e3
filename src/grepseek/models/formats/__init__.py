"""A conversation's turns as a model reads and writes them: the paper's tags, or native function calls."""
