"""Keeping a conversation within a model's context, and reading a server's count of what it was sent."""

from collections.abc import Sequence

from grepseek.agent.tool_message import shortened
from grepseek.models import Message, Reply, Ruler

_TOKENS_AROUND_A_MESSAGE = 12
_ROOM_FOR_A_TURN = 2048
_LEAST_OF_A_RESULT = 64
_SHRINK = 0.75
_MOST_HISTORY = 16384
"""Tokens of a chat's earlier questions, however large the context is. Every request pays for them again."""


class ContextWindow:
    """What a model is sent of one conversation. `limit` is the size of its context, if that is known."""

    def __init__(self, ruler: Ruler, limit: int | None, turn_tokens: int | None) -> None:
        self.limit = limit
        self._ruler = ruler
        self._turn_tokens = turn_tokens or _ROOM_FOR_A_TURN
        self._scale = 1.3 if ruler.tokenizer is None else 1.0
        """The model's tokens for each of the ruler's."""
        self._most: float | None = None
        """In the ruler's tokens: a size found by trial, once the conversation has proved too long."""
        self._before: tuple[Sequence[Message], Reply] | None = None

    def follow(self, earlier: "ContextWindow", conversation: Sequence[Message]) -> None:
        """A follow-up starts from what its chat has learned of the room, and so drops the same things."""
        if self._before is None and self._most is None and len(_questions(conversation)) > 1:
            self._scale, self._most = earlier._scale, earlier._most

    def fit(self, conversation: Sequence[Message]) -> list[Message]:
        """Drop old results and earlier questions, and then the end of the newest results, until it fits.

        A server's cache is good only up to the first change. So the conversation is played again from its
        start, which drops just what was dropped before, and each time that it is full, much is dropped.
        """
        room, kept = self._room(), _KeptMessages(self._ruler)
        for message in conversation:
            if message["role"] == "user" and kept.size(1) > _MOST_HISTORY:
                kept.drop_history(kept.size() - kept.size(1) + _MOST_HISTORY / 2, len(kept.messages))
            kept.add(message)
            if room is not None and message["role"] != "assistant" and kept.size() > room:
                kept.make_room(room)
        count = len(newest_results(kept.messages))
        share = max(kept.sizes[-count:]) if count else 0
        while room is not None and kept.size() > room and share > _LEAST_OF_A_RESULT:
            share = max(_LEAST_OF_A_RESULT, int(share * 0.85))
            for index in range(-count, 0):
                kept.messages[index] = conversation[index]
                kept.cut(index, share)
        return kept.messages

    def is_short_of_room(self, conversation: Sequence[Message]) -> bool:
        """Whether the context, and not only the bound on a chat's history, leaves out part of this."""
        room = self._room()
        asked = _questions(conversation)[-1:] or [0]
        history = min(self._size(conversation[1 : asked[0]]), _MOST_HISTORY)
        return (
            room is not None and history + self._size([*conversation[:1], *conversation[asked[0] :]]) > room
        )

    def left_for_a_turn(self, sent: Sequence[Message]) -> int | None:
        """How many tokens the model can still write, if the size of the context is known."""
        if not self.limit:
            return None
        # The tools are not among the messages, and the size is a guess that may have proved wrong already.
        left = 0 if self._most else self.limit - int(self._scale * self._size(sent)) - self.limit // 8
        return max(left, self.limit // 4)

    def shrink(self, conversation: Sequence[Message], sent: Sequence[Message]) -> bool:
        """Take note that `sent` was too long, and say whether anything shorter can be sent."""
        self._most = _SHRINK * self._size(sent)
        return self._size(self.fit(conversation)) < self._size(sent)

    def learn(self, sent: Sequence[Message], reply: Reply) -> None:
        """Take note of a request that the model read whole."""
        if self.counts(sent, reply) and reply.prompt_tokens:
            measured = min(max(reply.prompt_tokens / self._size(sent), 0.8), 4.0)
            # Any change may move what is dropped, so there is a margin either way.
            if not 0.8 * self._scale <= measured <= self._scale:
                self._scale = 1.1 * measured
        self._before = (sent, reply)

    def counts(self, sent: Sequence[Message], reply: Reply) -> bool:
        """Whether the server really counts what it reads. Some give 0, or the same figure each time."""
        unchanged = self._before is not None and self._before[1].prompt_tokens == reply.prompt_tokens
        return (reply.prompt_tokens or 0) > _words(sent[:1]) and not unchanged

    def was_cut(self, sent: Sequence[Message], reply: Reply) -> bool:
        """No tokenizer makes fewer tokens than there are words, so a lower count means that text was lost."""
        read = [message for message in sent if message["role"] != "assistant"]
        growth = self._growth(sent, reply)
        return (reply.prompt_tokens or 0) < _words(read) or (
            growth is not None and growth < _words(newest_results(sent))
        )

    def shows_results(self, sent: Sequence[Message], reply: Reply) -> bool:
        """Whether the prompt grew by the model's last turn and the results too."""
        growth = self._growth(sent, reply)
        if growth is None or self._before is None:
            return False
        before = self._before[1]
        written = (before.context_used or 0) - (before.prompt_tokens or 0)
        last_turn = written if written > 0 else 2 * self._size(sent[len(self._before[0]) :][:1])
        return growth > last_turn + 2 * _TOKENS_AROUND_A_MESSAGE + _words(newest_results(sent))

    def _growth(self, sent: Sequence[Message], reply: Reply) -> int | None:
        """How many more tokens were read than last time, if this request only adds to that one."""
        if self._before is None:
            return None
        earlier, before = self._before
        if not (reply.prompt_tokens and before.prompt_tokens) or sent[: len(earlier)] != earlier:
            return None
        return reply.prompt_tokens - before.prompt_tokens

    def _room(self) -> float | None:
        known = self.limit and (self.limit - min(self._turn_tokens, self.limit // 4)) / self._scale
        return min(filter(None, (known, self._most)), default=None)

    def _size(self, messages: Sequence[Message]) -> int:
        return sum(_size_of(each, self._ruler) for each in messages)


class _KeptMessages:
    """What is left of a conversation, which starts with its system prompt."""

    def __init__(self, ruler: Ruler) -> None:
        self.messages: list[Message] = []
        self.sizes: list[int] = []
        self._ruler = ruler

    def size(self, start: int = 0) -> int:
        return sum(self.sizes[start:])

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self.sizes.append(_size_of(message, self._ruler))

    def cut(self, index: int, tokens: int) -> None:
        content = shortened(self.messages[index]["content"], self._ruler, tokens)
        self.messages[index] = {**self.messages[index], "content": content}
        self.sizes[index] = _size_of(self.messages[index], self._ruler)

    def make_room(self, room: float) -> None:
        """The question at hand loses nothing while older ones can, except the one that it follows up."""
        self.drop_history(room / 2, (_questions(self.messages) or [0])[-1])
        if self.size() > room:
            self._drop_results(_SHRINK * room, len(self.messages) - len(newest_results(self.messages)))
        if self.size() > room and len(asked := _questions(self.messages)) > 1:
            self._delete(asked[0], asked[-1])

    def drop_history(self, target: float, end: int) -> None:
        """Of the questions before `end`, drop the results, and then all but the last, oldest first."""
        self._drop_results(target, end)
        while self.size() > target and len(asked := _questions(self.messages[:end])) > 1:
            self._delete(asked[0], asked[1])
            end -= asked[1] - asked[0]

    def _drop_results(self, target: float, end: int) -> None:
        for index in range(end):
            if self.messages[index]["role"] == "tool" and self.size() > target:
                self.cut(index, 0)

    def _delete(self, start: int, end: int) -> None:
        del self.messages[start:end], self.sizes[start:end]


def newest_results(messages: Sequence[Message]) -> Sequence[Message]:
    """The tool messages that end a conversation."""
    start = len(messages)
    while start and messages[start - 1]["role"] == "tool":
        start -= 1
    return messages[start:]


def _size_of(message: Message, ruler: Ruler) -> int:
    return ruler.count(message["content"]) + _TOKENS_AROUND_A_MESSAGE


def _questions(messages: Sequence[Message]) -> list[int]:
    return [index for index, message in enumerate(messages) if message["role"] == "user"]


def _words(messages: Sequence[Message]) -> int:
    # A few tokenizers have tokens of two common words.
    return int(0.9 * sum(len(message["content"].split()) for message in messages))
