"""Runs the converted encoders in CTranslate2. Only the host's process imports this."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from grepseek.runtime.encoders.models import HEAD_FILE, SENTENCE_ENCODER

_MOST_TOKENS = 512
_BERT_MARKS, _ROBERTA_MARKS = (["[CLS]"], ["[SEP]"]), (["<s>"], ["</s>", "</s>"])
"""The marks before the question, and after it. The last of them ends the passage too."""


class _Model:
    def __init__(self, folder: Path, threads: int) -> None:
        # Each thread takes a whole pair, so none waits for another and no pair is padded.
        self.encoder = ctranslate2.Encoder(str(folder), inter_threads=threads, intra_threads=1)
        self._folder = folder

    @cached_property
    def _head(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        with np.load(self._folder / HEAD_FILE) as head:
            return head["weight"], head["bias"]

    def logits(self, states: Any) -> NDArray[np.float32]:
        weight, bias = self._head
        logits: NDArray[np.float32] = np.asarray(states)[0] @ weight.T + bias
        return logits


class _Scorer(ABC):
    """`folders` has each model's converted copy, by its name. They share one vocabulary."""

    def __init__(self, folders: Mapping[str, str], tokenizer: str, threads: int) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer)
        # A text that mentions "[SEP]" must not end the question there.
        self._tokenizer.encode_special_tokens = True
        self._is_bert = self._tokenizer.token_to_id("[CLS]") is not None
        self._before, self._between = (
            list(map(self._tokenizer.token_to_id, marks))
            for marks in (_BERT_MARKS if self._is_bert else _ROBERTA_MARKS)
        )
        self._models = {name: _Model(Path(folder), threads) for name, folder in folders.items()}
        self._threads = ThreadPoolExecutor(threads)
        for name in folders:
            self(name, "ready", ["ready"], 8)  # A processor that cannot run the model shows here.

    def __call__(self, name: str, question: str, passages: Sequence[str], tokens: int) -> list[Any]:
        """The question gets at most half of the room, so every passage meets the same question."""
        room = max(min(tokens, _MOST_TOKENS) - len(self._before) - len(self._between) - 1, 2)
        asked = self._encode(question).ids[: room // 2]
        first = [*self._before, *asked, *self._between]

        def score(passage: str) -> Any:
            told = self._encode(passage)
            return self._score(self._models[name], first, [*told.ids[: room - len(asked)], first[-1]], told)

        return list(self._threads.map(score, passages))

    @abstractmethod
    def _score(self, model: _Model, question: list[int], passage: list[int], told: Encoding) -> Any: ...

    def _encode(self, text: str) -> Encoding:
        whole = text.encode(errors="replace").decode()  # `tokenizers` refuses a lone surrogate
        return self._tokenizer.encode(whole, add_special_tokens=False)


class PairScorer(_Scorer):
    """Gives each passage a logit. The sentence encoder gives its cosines to the question and each passage."""

    def __call__(self, name: str, question: str, passages: Sequence[str], tokens: int) -> list[Any]:
        if name != SENTENCE_ENCODER.name:
            return super().__call__(name, question, passages, tokens)

        def direction(text: str) -> NDArray[np.float32]:
            ids = [*self._before, *self._encode(text).ids[: min(tokens, _MOST_TOKENS) - 2], *self._between]
            output = self._models[name].encoder.forward_batch([ids], token_type_ids=[[0] * len(ids)])
            mean: NDArray[np.float32] = np.asarray(output.last_hidden_state)[0].mean(axis=0)
            return mean / np.linalg.norm(mean)

        directions = np.array(list(self._threads.map(direction, [question, *passages])))
        return list((directions[1:] @ directions.T).astype(float).round(4).tolist())

    def _score(self, model: _Model, question: list[int], passage: list[int], told: Encoding) -> float:
        types = [0] * len(question) + [int(self._is_bert)] * len(passage)
        output = model.encoder.forward_batch([question + passage], token_type_ids=[types])
        return float(model.logits(output.pooler_output).item())


class TokenScorer(_Scorer):
    """Gives the fields of a `Token` for each token of each passage."""

    def _score(self, model: _Model, question: list[int], passage: list[int], told: Encoding) -> list[Any]:
        ids = question + passage
        output = model.encoder.forward_batch([ids], token_type_ids=[[0] * len(ids)])
        logits = model.logits(output.last_hidden_state).astype(float)
        # The first token stands for "no answer".
        beyond_none = (logits[len(question) : -1] - logits[0]).round(3).tolist()
        return [[*place, *pair] for place, pair in zip(told.offsets, beyond_none, strict=False)]
