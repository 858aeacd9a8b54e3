"""Fitting a conversation to the roles that a chat template knows."""

from collections.abc import Callable, Sequence

from jinja2 import TemplateError

from grepseek.base import GrepSeekError
from grepseek.models.formats.wire import Message, tool_turns_as_user

Renderer = Callable[[Sequence[Message]], str]


def fit_roles(render: Renderer, model_name: str) -> Callable[[Sequence[Message]], list[Message]]:
    """Some templates reject, or silently drop, the tool role or the system role."""
    probe = [{"role": role, "content": f"[{role}]"} for role in ("system", "user", "assistant", "tool")]
    for fit in PLAINER_ROLES:
        try:
            text = render(fit(probe))
        except TemplateError:
            continue
        if all(message["content"] in text for message in probe):
            return fit
    raise GrepSeekError(f"the chat template of {model_name} cannot hold a conversation of several turns")


def _only_user_and_assistant(messages: Sequence[Message]) -> list[Message]:
    first, *rest = tool_turns_as_user(messages)
    if first["role"] != "system" or not rest:
        return [first, *rest]
    return [{"role": "user", "content": f"{first['content']}\n\n{rest[0]['content']}"}, *rest[1:]]


PLAINER_ROLES: tuple[Callable[[Sequence[Message]], list[Message]], ...] = (
    list,
    tool_turns_as_user,
    _only_user_and_assistant,
)
"""The ways to send a conversation, each with fewer roles than the one before it."""
