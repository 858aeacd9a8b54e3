"""What evaluation, the cold start and training share: questions, resumable folders and outages."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
