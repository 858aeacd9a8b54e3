"""One adapter for each API. Those that use an SDK are imported only for their own provider."""
