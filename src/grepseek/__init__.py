"""A language model that answers questions by running rg and grep on a raw corpus."""

import lazy_loader

# Here and in each layer, `__init__.pyi` lists the interface. A name loads on first use, so that a search
# does not pay for importing a model client.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
