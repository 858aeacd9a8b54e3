"""Scores how well passages answer a question, with no PyTorch."""

from collections.abc import Sequence

from grepseek.base import Deadline
from grepseek.runtime.encoders.hosted import HostedEncoders
from grepseek.runtime.encoders.models import CAREFUL, MULTILINGUAL, SENTENCE_ENCODER


class _PairReader(HostedEncoders):
    role = "reranker"

    def score(
        self,
        question: str,
        passages: Sequence[str],
        *,
        tokens: int = 256,
        deadline: Deadline | None = None,
    ) -> list[float]:
        """A logit for each passage, from about -11 to 11. Higher is better.

        Args:
            question: Cut to half of `tokens`.
            passages: Each is cut to what the question leaves. None affects another's score.
            tokens: The length of a pair, at most 512. The time taken is about proportional to it.
            deadline: Is looked at before each batch, and while other threads have their turns.
        """
        return self._ask(self.models[0], question, passages, tokens, deadline)


class CrossEncoder(_PairReader):
    """Get it from `load_cross_encoder`."""

    models = (CAREFUL, SENTENCE_ENCODER)
    name = CAREFUL.name

    def cosines(
        self, question: str, passages: Sequence[str], tokens: int, deadline: Deadline | None = None
    ) -> list[list[float]]:
        """For each of up to 64 passages, its cosine to the question, and then to each passage."""
        return self._ask(SENTENCE_ENCODER, question, passages, tokens, deadline)


class MultilingualCrossEncoder(_PairReader):
    """Get it from `load_multilingual_cross_encoder`."""

    models = (MULTILINGUAL,)
    name = MULTILINGUAL.name


_shared, _multilingual = CrossEncoder(), MultilingualCrossEncoder()


def load_cross_encoder() -> CrossEncoder:
    """This process's scorer, started."""
    _shared.start()
    return _shared


def load_multilingual_cross_encoder() -> MultilingualCrossEncoder:
    _multilingual.start()
    return _multilingual
