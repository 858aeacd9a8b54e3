"""Making training data and training on it.

Start at `stages` for SFT and GRPO, at `data/questions/make` and `data/coldstart/make` for what they train on,
or at `adapt`, which runs all four. `trl/` and `verl/` are the trainers, and both drive a `rollout`.
`environment` and `adapters/` offer the same episodes to other people's trainers.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
