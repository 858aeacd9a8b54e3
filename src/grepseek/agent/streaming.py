"""Sorting a turn into reasoning and answer while it is still being written."""

import re

from grepseek.models import STARTING_AGAIN, OnText

_TAGS = ("<think>", "</think>", "<tool_call>", "<answer>", "</answer>")
_TAG = re.compile("|".join(_TAGS))


class StreamedTurn:
    """Passes text on without its tags. A call is not passed on, since it is shown when it is run."""

    def __init__(self, on_text: OnText) -> None:
        self._on_text = on_text
        self._has_written = False
        self.start_again()

    def start_again(self) -> None:
        if self._has_written:
            self._on_text(STARTING_AGAIN, True)
        self._held = ""
        self._has_written = self._is_reasoning = self._is_over = False

    def __call__(self, piece: str, is_reasoning: bool) -> None:
        if piece is STARTING_AGAIN:
            self.start_again()
            return
        self._has_written = True
        if is_reasoning:
            self._on_text(piece, True)
            return
        self._held += piece
        while not self._is_over and (tag := _TAG.search(self._held)):
            self._pass_on(tag.start())
            self._held = self._held[len(tag[0]) :]
            if tag[0] in ("<think>", "</think>"):
                self._is_reasoning = tag[0] == "<think>"
            else:
                self._is_over = tag[0] != "<answer>" and not self._is_reasoning
        start = self._held.rfind("<")
        may_be_a_tag = start >= 0 and any(each.startswith(self._held[start:]) for each in _TAGS)
        self._pass_on(start if may_be_a_tag else len(self._held))

    def _pass_on(self, length: int) -> None:
        text, self._held = self._held[:length], self._held[length:]
        if text and not self._is_over:
            self._on_text(text, self._is_reasoning)
