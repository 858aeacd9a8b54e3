"""Command text to bytes: the parser, the plan, the sandbox and assisted search."""
