"""Small models on this machine, each kind in a process of its own.

`host.py` is the program that runs any of them, and `cache.py` keeps their converted copies. `chat/` has
what is special to chat models, which llama.cpp runs, and `encoders/` to those that CTranslate2 does.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
