"""Writing the turns of many threads in shared passes of one network."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grepseek.agent.local.backend import Floats, IsComplete, Pass, Piece
from grepseek.agent.local.drafts import USUAL_TURNS, guess
from grepseek.agent.local.prefix_cache import PrefixCache

_TOKENS_A_PASS = 1024
"""It bounds a pass's memory. A longer prompt is read in parts."""


@dataclass(eq=False, slots=True)
class _Job:
    prompt: list[int]
    limit: int
    is_complete: IsComplete
    generated: list[int] = field(default_factory=list)
    cache: Any = None
    cached: int = 0
    done: bool = False
    error: BaseException | None = None


class Decoder:
    """A turn joins the batch when it is asked for, and leaves when it is complete.

    A guess at the next tokens is kept only as far as the model would have drawn the same ones, so guesses
    change the speed alone.
    """

    def __init__(
        self, run: Pass, encode: Callable[[str], list[int]], temperature: float, top_p: float, batch_size: int
    ) -> None:
        self.batch_size = batch_size
        self._run = run
        self._usual = encode("".join(f"assistant\n{turn}" for turn in USUAL_TURNS))
        self._temperature = temperature
        self._top_p = top_p
        self._random = np.random.default_rng()
        self._caches = PrefixCache(rewinds=True)
        self._most_jobs = 0
        self._jobs: list[_Job] = []
        self._driven = False
        self._changed = threading.Condition()

    def generate(self, prompt: list[int], limit: int, is_complete: IsComplete) -> list[int]:
        job = _Job(prompt, limit, is_complete)
        with self._changed:
            self._jobs.append(job)
            self._changed.wait_for(lambda: job.done or not self._driven)
            drives = not job.done
            self._driven |= drives
        if drives:
            try:
                # One caller runs the passes for everyone, until its own turn is written.
                while not job.done:
                    self._advance()
            finally:
                with self._changed:
                    self._driven = False
                    self._changed.notify_all()
        if job.error is not None:
            raise job.error
        return job.generated

    def _advance(self) -> None:
        with self._changed:
            jobs = list(self._jobs)
            self._most_jobs = max(self._most_jobs, len(jobs))
        try:
            self._step(jobs)
        except BaseException as error:
            # Their caches may be half written.
            for job in jobs:
                job.done, job.error = True, error
            if not isinstance(error, Exception):
                raise
        finally:
            if any(job.done for job in jobs):
                with self._changed:
                    self._jobs = [job for job in self._jobs if not job.done]
                    self._changed.notify_all()

    def _step(self, jobs: list[_Job]) -> None:
        pieces: list[Piece] = []
        room = _TOKENS_A_PASS
        for job in jobs:
            if room > 0:
                pieces.append(self._next_piece(job, room, alone=len(jobs) == 1))
                room -= len(pieces[-1].ids)
        for job, piece, logits in zip(jobs, pieces, self._run(pieces), strict=False):
            job.cache = piece.cache
            job.cached += len(piece.ids)
            if job.cached >= len(job.prompt):
                self._accept(job, piece.ids[len(piece.ids) - piece.scored + 1 :], logits)

    def _next_piece(self, job: _Job, room: int, *, alone: bool) -> Piece:
        if job.cache is None:
            job.cache, job.cached = self._caches.take(job.prompt)
        ids = job.prompt + job.generated
        unread = ids[job.cached :]
        guessed: list[int] = []
        if len(unread) > room:
            del unread[room:]
        else:
            # With no other turn to share it, a pass costs little more for a few tokens than for one.
            guessed = guess(self._usual + ids, bold=alone)[: job.limit - len(job.generated) - 1]
        return Piece(job.cache, job.cached, unread + guessed, 1 + len(guessed))

    def _accept(self, job: _Job, guessed: list[int], logits: Floats) -> None:
        for scores, expected in zip(logits, [*guessed, None], strict=True):
            token = self._draw(scores)
            job.generated.append(token)
            complete = len(job.generated) == job.limit or job.is_complete(job.generated)
            if complete or token != expected:
                break
        # The last token was drawn, but has not been run.
        job.cached = len(job.prompt) + len(job.generated) - 1
        if complete:
            self._caches.keep(job.cache, job.prompt, job.generated, under_way=self._most_jobs)
            job.done = True

    def _draw(self, logits: Floats) -> int:
        if not self._temperature:
            return int(logits.argmax())
        chances = np.exp((logits.astype(np.float64) - logits.max()) / self._temperature)
        if self._top_p < 1:
            falling = np.sort(chances)[::-1]
            least = falling[np.searchsorted(falling.cumsum()[:-1], self._top_p * falling.sum())]
            chances[chances < least] = 0
        return int(self._random.choice(len(chances), p=chances / chances.sum()))
