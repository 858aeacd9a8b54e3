"""Opening a corpus, wherever it is: a user's documents, a download, a search server or Ray shards."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
