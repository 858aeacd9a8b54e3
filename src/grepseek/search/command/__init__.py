"""Reading and checking the text of a command, with no I/O."""
