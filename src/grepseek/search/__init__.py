"""From a command or some plain words to a result: the parser, the engine, the sandbox and assisted search."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
