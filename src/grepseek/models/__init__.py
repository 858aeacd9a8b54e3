"""Language models behind one interface, on a server or on this machine, and their settings."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
