"""The command line: one thin module a command, and what they share in `options` and `printing`."""
