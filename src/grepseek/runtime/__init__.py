"""Small models on this machine, run by llama.cpp in a process of its own.

`host.py` is the program that runs any of them, and `cache.py` keeps their converted copies. `chat/` and
`reranker/` have what is special to each kind.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
