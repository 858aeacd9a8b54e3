"""A conversation as token ids that only ever grow.

Chat templates trim and normalise, so rendering a conversation again can change what was sampled.
Here the template gives only the pieces around the model's turns, and the turns stay as they are.
"""

from collections.abc import Sequence
from typing import Any

from grepseek.base import GrepSeekError
from grepseek.models import Message, fit_roles, render_answer

_START: list[Message] = [{"role": "system", "content": "[system]"}, {"role": "user", "content": "[user]"}]
_REASONING = "[reasoning]"
_TURN = {"role": "assistant", "content": render_answer(_REASONING, "[answer]")}


class ChatTokens:
    """Wraps a `transformers` tokenizer that has a chat template."""

    def __init__(self, tokenizer: Any) -> None:
        name = tokenizer.name_or_path
        if not tokenizer.chat_template:
            raise GrepSeekError(f"{name} has no chat template: use a chat or instruct model")
        self.tokenizer = tokenizer
        self._fit = fit_roles(self._render, name)
        self._prompt = self._render(_START, fit=True)
        self._opening = "<think>\n" if self._prompt.rstrip().endswith("<think>") else ""
        after_tool = self._render([*_START, _TURN, {"role": "tool", "content": "[tool]"}], fit=True)
        if not after_tool.startswith(self._prompt) or _REASONING not in after_tool:
            raise GrepSeekError(
                f"the chat template of {name} drops or rewrites earlier turns, so the model would not be "
                "run as it was trained"
            )
        closing = after_tool.partition("</answer>")[2].lstrip()
        end_token: int = self._encode(closing)[0]
        if end_token not in tokenizer.added_tokens_decoder:
            raise GrepSeekError(f"the chat template of {name} does not end a turn with a special token")
        self.end_token = end_token
        self._end_text: str = tokenizer.decode([end_token])

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        """The system prompt and the question, up to where the model starts to write."""
        return self._encode(self._render(messages, fit=True))

    def between_turns(self, tool_message: Message) -> list[int]:
        """All that lies between the end token of one turn and the first token of the next."""
        text = self._render([*_START, _TURN, tool_message], fit=True)
        return self._encode(text.removeprefix(self._prompt).partition(self._end_text)[2])

    def turn(self, assistant_message: Message) -> list[int]:
        """A written turn as the model should sample it: in the template's spelling, with its end token."""
        text = self._render([*_START, assistant_message, {"role": "tool", "content": ""}], fit=True)
        return [*self._encode(text.removeprefix(self._prompt).partition(self._end_text)[0]), self.end_token]

    def text(self, sampled: Sequence[int]) -> str:
        """The text of a sampled turn, with the tag that the prompt may have opened for it."""
        written = sampled[:-1] if self.is_finished(sampled) else sampled
        return f"{self._opening}{self.tokenizer.decode(list(written), clean_up_tokenization_spaces=False)}"

    def is_finished(self, sampled: Sequence[int]) -> bool:
        return bool(sampled) and sampled[-1] == self.end_token

    def _render(self, messages: Sequence[Message], *, fit: bool = False) -> str:
        fitted = self._fit(messages) if fit else list(messages)
        return str(self.tokenizer.apply_chat_template(fitted, tokenize=False, add_generation_prompt=True))

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))
