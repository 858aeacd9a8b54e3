"""A corpus or an agent for other processes: the search server, MCP and the page in the browser."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
