"""A question and its passages as the ids that the converted model reads."""

from collections.abc import Sequence

from tokenizers import Tokenizer

MOST_TOKENS = 512
_MARKS = 3
"""[CLS] question [SEP] passage [SEP]"""


class PairEncoder:
    def __init__(self, tokenizer_file: str) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer_file)
        # A text that mentions "[SEP]" must not end the question there.
        self._tokenizer.encode_special_tokens = True
        self._start, self._end = map(self._tokenizer.token_to_id, ["[CLS]", "[SEP]"])
        self._passage_offset = self._tokenizer.get_vocab_size()

    def encode(self, question: str, passages: Sequence[str], tokens: int) -> list[list[int]]:
        """The question gets at most half of the room, so every passage meets the same question."""
        room = max(min(tokens, MOST_TOKENS) - _MARKS, 2)
        asked = self._ids(question)[: room // 2]
        told = ([*self._ids(passage)[: room - len(asked)], self._end] for passage in passages)
        return [[self._start, *asked, self._end, *(id + self._passage_offset for id in ids)] for ids in told]

    def _ids(self, text: str) -> list[int]:
        whole = text.encode(errors="ignore").decode()  # `tokenizers` refuses a lone surrogate
        return list(self._tokenizer.encode(whole, add_special_tokens=False).ids)
