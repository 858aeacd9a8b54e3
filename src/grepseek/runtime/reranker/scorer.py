"""Runs the converted cross-encoders in CTranslate2. Only the host's process imports this."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from grepseek.runtime.reranker.models import HEAD_FILE

_MOST_TOKENS = 512
_MARKS = 3
"""[CLS] question [SEP] passage [SEP]"""


class Scorer:
    """`folders` has each model's converted copy, by its name. They share one vocabulary."""

    def __init__(self, folders: Mapping[str, str], tokenizer: str, threads: int) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer)
        # A text that mentions "[SEP]" must not end the question there.
        self._tokenizer.encode_special_tokens = True
        self._start, self._end = map(self._tokenizer.token_to_id, ["[CLS]", "[SEP]"])
        self._models = {name: _Model(Path(folder), threads) for name, folder in folders.items()}
        self._threads = ThreadPoolExecutor(threads)
        for name in folders:
            self(name, "ready", ["ready"], 8)  # A processor that cannot run the model shows here.

    def __call__(self, name: str, question: str, passages: Sequence[str], tokens: int) -> list[float]:
        """The question gets at most half of the room, so every passage meets the same question."""
        room = max(min(tokens, _MOST_TOKENS) - _MARKS, 2)
        asked = self._ids(question)[: room // 2]

        def score(passage: str) -> float:
            told = self._ids(passage)[: room - len(asked)]
            return self._models[name].logit([self._start, *asked, self._end], [*told, self._end])

        return list(self._threads.map(score, passages))

    def _ids(self, text: str) -> list[int]:
        whole = text.encode(errors="ignore").decode()  # `tokenizers` refuses a lone surrogate
        return list(self._tokenizer.encode(whole, add_special_tokens=False).ids)


class _Model:
    def __init__(self, folder: Path, threads: int) -> None:
        # Each thread takes a whole pair, so none waits for another and no pair is padded.
        self._encoder = ctranslate2.Encoder(str(folder), inter_threads=threads, intra_threads=1)
        with np.load(folder / HEAD_FILE) as head:
            self._weight, self._bias = head["weight"], head["bias"]

    def logit(self, question: list[int], passage: list[int]) -> float:
        types = [0] * len(question) + [1] * len(passage)
        output = self._encoder.forward_batch([question + passage], token_type_ids=[types])
        return float((np.asarray(output.pooler_output) @ self._weight.T + self._bias).item())
