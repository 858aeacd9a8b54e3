"""What an answer rests on: numbered passages, citations and sources.

The check of citations loads on first use, since it takes 45 ms and a short answer never needs it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
