"""Text, with no I/O: spellings, words, sentences, excerpts, and the passage with its line in a corpus."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
