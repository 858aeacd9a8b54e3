"""The rules of an episode, the loop that drives one, and the record that it leaves."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
