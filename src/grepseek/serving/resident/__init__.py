"""The process that keeps corpora and models warm between commands. Its client is in `client/`."""
