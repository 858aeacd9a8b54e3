"""The model that a name stands for, and the one that runs when none is named."""

from typing import Any

from grepseek.agent.model import Model
from grepseek.agent.scaffold import ScaffoldedModel

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TOO_SMALL_FOR_THE_FORMAT = ("HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct")


def load_model(name: str | None = None, *, own_prompt: bool = False, **options: Any) -> Model:
    """Load a model into this process, with the `options` of `LocalModel`.

    The smallest get a scaffold, unless the user has a system prompt of their own for them to follow.
    """
    from grepseek.agent.local_model import LocalModel

    model = LocalModel(name or DEFAULT_MODEL, **options)
    return ScaffoldedModel(model) if model.name in _TOO_SMALL_FOR_THE_FORMAT and not own_prompt else model
