"""Keeping a conversation within a model's context, and noticing when a server has cut it."""

from collections.abc import Sequence

from grepseek.agent.tool_message import shortened
from grepseek.models import Message, Reply, Ruler

_TOKENS_AROUND_A_MESSAGE = 12
_ROOM_FOR_A_TURN = 2048
_LEAST_OF_A_RESULT = 64
_SHRINK = 0.75
_NEARLY_FULL = 0.8
_USUAL_CONTEXTS = [2**power for power in range(11, 19)]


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

    def fit(self, conversation: Sequence[Message]) -> list[Message]:
        """Drop old results, then earlier questions, then the end of the newest results, until it fits."""
        messages = list(conversation)
        room = self._room()
        if room is None:
            return messages
        sizes = [self._size([message]) for message in messages]

        def cut(index: int, tokens: int) -> None:
            content = shortened(messages[index]["content"], self._ruler, tokens)
            messages[index] = {**messages[index], "content": content}
            sizes[index] = self._size([messages[index]])

        newest = len(messages) - len(newest_results(messages))
        for index in range(newest):
            if sum(sizes) > room and messages[index]["role"] == "tool":
                cut(index, 0)
        while sum(sizes) > room and len(asked := _questions(messages)) > 1:
            del messages[asked[0] : asked[1]], sizes[asked[0] : asked[1]]
        count = len(newest_results(messages))
        share = max(sizes[-count:]) if count else 0
        while sum(sizes) > room and share > _LEAST_OF_A_RESULT:
            share = max(_LEAST_OF_A_RESULT, int(share * 0.85))
            for index in range(-count, 0):
                messages[index] = conversation[index]
                cut(index, share)
        return messages

    def shrink(self, conversation: Sequence[Message], sent: Sequence[Message]) -> bool:
        """Take note that `sent` was too long, and say whether anything shorter can be sent."""
        self._most = _SHRINK * self._size(sent)
        return self._size(self.fit(conversation)) < self._size(sent)

    def learn(self, sent: Sequence[Message], reply: Reply) -> None:
        """Take note of a request that the model read whole."""
        if self.counts(sent, reply) and reply.prompt_tokens:
            self._scale = min(max(reply.prompt_tokens / self._size(sent), 0.8), 4.0)
        self._before = (sent, reply)

    def counts(self, sent: Sequence[Message], reply: Reply) -> bool:
        """Whether the server really counts what it reads. Some give 0, or the same figure each time."""
        unchanged = self._before is not None and self._before[1].prompt_tokens == reply.prompt_tokens
        is_known_to_count = reply.context_tokens is not None
        return (reply.prompt_tokens or 0) > _words(sent[:1]) and (is_known_to_count or not unchanged)

    def was_cut(self, sent: Sequence[Message], reply: Reply) -> bool:
        """No tokenizer makes fewer tokens than there are words, so a lower count means that text was lost."""
        if not self.counts(sent, reply):
            return False
        read = [message for message in sent if message["role"] != "assistant"]
        growth = self.growth(sent, reply)
        return (reply.prompt_tokens or 0) < _words(read) or (
            growth is not None and growth < _words(newest_results(sent))
        )

    def may_lack_only_the_question(self, sent: Sequence[Message], reply: Reply) -> bool:
        """With the first turn, at most. That hardly shows in the count, but leaves a context just full."""
        read = reply.prompt_tokens or 0
        to_spare = min((size - read for size in _USUAL_CONTEXTS if size >= read), default=None)
        return len(sent) > 2 and to_spare is not None and to_spare < 2 * self._scale * self._size(sent[1:3])

    def nearly_fills(self, sent: Sequence[Message], context_tokens: int) -> bool:
        return self._scale * self._size(sent) > _NEARLY_FULL * context_tokens

    def shows_results(self, sent: Sequence[Message], reply: Reply) -> bool:
        """Whether the prompt grew by the model's last turn and the results too."""
        growth = self.growth(sent, reply)
        if growth is None or self._before is None:
            return False
        before = self._before[1]
        written = (before.context_used or 0) - (before.prompt_tokens or 0)
        last_turn = written if written > 0 else 2 * self._size(sent[len(self._before[0]) :][:1])
        return growth > last_turn + 2 * _TOKENS_AROUND_A_MESSAGE + _words(newest_results(sent))

    def growth(self, sent: Sequence[Message], reply: Reply) -> int | None:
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
        return sum(self._ruler.count(each["content"]) + _TOKENS_AROUND_A_MESSAGE for each in messages)


def newest_results(messages: Sequence[Message]) -> Sequence[Message]:
    """The tool messages that end a conversation."""
    start = len(messages)
    while start and messages[start - 1]["role"] == "tool":
        start -= 1
    return messages[start:]


def _questions(messages: Sequence[Message]) -> list[int]:
    return [index for index, message in enumerate(messages) if message["role"] == "user"]


def _words(messages: Sequence[Message]) -> int:
    # A few tokenizers have tokens of two common words.
    return int(0.9 * sum(len(message["content"].split()) for message in messages))
