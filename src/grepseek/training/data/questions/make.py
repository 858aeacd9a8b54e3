"""Making questions until there are enough, with each attempt on disk as it finishes."""

import json
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from grepseek.base import GrepSeekError, replacing, setting
from grepseek.models import DEFAULT_REQUEST_TIMEOUT, Replier
from grepseek.runs import (
    Attempts,
    JsonRow,
    check_outside_corpus,
    claim_run_folder,
    corpus_fingerprint,
    read_rows,
    stored_settings,
    write_json,
)
from grepseek.search import Globs, Locations, OpenCorpus, Searcher
from grepseek.training.data.lookups import PassageLookup
from grepseek.training.data.outcome import Dropped, DropReason, Trace, failure_in, reason_for
from grepseek.training.data.questions.checks import KeptQuestions
from grepseek.training.data.questions.drawing import TEST, TRAIN, Draw, Drawing, QuestionKind
from grepseek.training.data.questions.writer import QuestionWriter
from grepseek.training.data.teacher import Teacher, check_parallel, open_teacher
from grepseek.training.inputs import StrPath, open_passages

COUNT = 200
TEST_SHARE = 0.2
FORMAT_VERSION = 1
ATTEMPTS = "attempts.jsonl"
SUMMARY = "summary.json"
FILES = {split: f"{split}.jsonl" for split in (TRAIN, TEST)}
_MOST_DROPS_IN_A_ROW = 100
_FEWEST_TO_WEIGH = 6
_log = logging.getLogger(__name__)


def make_questions(
    corpus: Searcher | Locations,
    out_dir: StrPath,
    *,
    teacher: str | Replier | None = None,
    base_url: str | Sequence[str] | None = None,
    api_key: str | None = None,
    extra_body: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    request_timeout: float = DEFAULT_REQUEST_TIMEOUT,
    count: int | None = None,
    test_share: float | None = None,
    seed: int | None = None,
    parallel: int | None = None,
    sketch: bool = True,
    resume: bool = False,
    encoding: str | None = None,
    exclude: Globs = (),
    include: Globs = (),
) -> dict[str, Any]:
    """Have a model write `train.jsonl` and `test.jsonl`, and return the contents of `summary.json`.

    Args:
        corpus: An open corpus, or its location as for `open_corpus`.
        out_dir: The folder for the run. An earlier run there is never overwritten.
        teacher: A name as for `open_model`, or an open model. The default is the one in your config file.
        base_url, api_key, request_timeout: The teacher's server or servers, as for `open_model`.
        extra_body, headers: Fields and headers to add to every request to the teacher.
        count: How many questions to keep. The default is 200. A resumed run may ask for more.
        test_share: The share of the corpus that is held out for `test.jsonl`. The default is 0.2.
        seed: Fixes which passages are drawn. The default is 0.
        parallel: Attempts in flight. The default suits the teacher.
        sketch: Whether to build and use the sketch of a corpus that is given by its location.
        resume: Carry on the run in `out_dir`.
        encoding: That of documents that are not UTF-8 and have no byte-order mark.
        exclude, include: As for `open_corpus`.

    Example:
        >>> make_questions("notes", "runs/questions", teacher="ollama:qwen3.5", count=100)["kept"]
    """
    folder = Path(out_dir).expanduser()
    options: dict[str, Any] = {"count": count, "test_share": test_share, "seed": seed, "parallel": parallel}
    with open_passages(corpus, sketch, encoding, exclude, include) as searcher:
        check_outside_corpus(folder, searcher)
        earlier = stored_settings(folder) if resume else {}
        opened = open_teacher(
            teacher, base_url, api_key, extra_body, request_timeout, earlier, headers=headers
        )
        return make_questions_with(searcher, folder, opened, resume=resume, **options)


def make_questions_with(
    searcher: OpenCorpus,
    folder: Path,
    teacher: Teacher,
    *,
    count: int | None,
    seed: int | None,
    parallel: int | None,
    resume: bool,
    test_share: float | None = None,
) -> dict[str, Any]:
    check_parallel(parallel)
    earlier = stored_settings(folder) if resume else {}
    count = int(earlier.get("count", COUNT)) if count is None else count
    if count < 1:
        raise GrepSeekError(f"{setting('count')} must be at least 1, not {count}")
    share = earlier.get("test_share", TEST_SHARE) if test_share is None else test_share
    seed = earlier.get("seed", 0) if seed is None else seed
    if not 0 <= share < 1:
        raise GrepSeekError(f"{setting('test_share')} is at least 0 and less than 1")
    lookup = PassageLookup(searcher)
    settings = teacher.facts | {"seed": seed, "test_share": share, "count": count}
    outputs, corpus = [ATTEMPTS, *FILES.values(), SUMMARY], corpus_fingerprint(searcher)
    with claim_run_folder(
        folder, settings, outputs=outputs, resume=resume, corpus=corpus, changeable=["count"]
    ):
        maker = _QuestionMaker(teacher, lookup)
        draws = takewhile(lambda _: maker.has_hope, Drawing(lookup, seed, share))
        attempts = Attempts("questions", maker.attempt, failure_in, maker.tally)
        attempts.gather(folder / ATTEMPTS, draws, parallel or teacher.parallel, count, lambda: maker.kept)
        if not maker.attempts:
            raise GrepSeekError("the corpus has no passage with a sentence to ask about")
        summary = _export(folder, count, teacher.facts["model"])
    if (kept := summary["kept"]) < count:
        cause = "the corpus has no more to ask about"
        if failed := summary["dropped"].get(DropReason.FAILURE):
            cause = f"the teacher or search failed {failed} times; {setting('resume', True)} retries them"
        elif not maker.has_hope:
            cause = f"the last {_MOST_DROPS_IN_A_ROW} were all dropped; {folder / ATTEMPTS} says why"
        _log.warning("warning: there are %d questions, not %d: %s", kept, count, cause)
    if kept * share >= _FEWEST_TO_WEIGH and not share / 2 <= summary[TEST] / kept <= share * 2:
        message = "warning: the test has %d of %d questions, since each document goes whole to one side"
        _log.warning(message, summary[TEST], kept)
    return summary


class _QuestionMaker:
    def __init__(self, teacher: Teacher, lookup: PassageLookup) -> None:
        self._teacher = teacher
        self._lookup = lookup
        self._asked = KeptQuestions()
        self._drops_in_a_row = 0
        self.attempts = self.kept = 0

    @property
    def has_hope(self) -> bool:
        return self._drops_in_a_row < _MOST_DROPS_IN_A_ROW

    def attempt(self, draw: Draw) -> JsonRow:
        trace: Trace = []
        row: JsonRow = {"id": draw.id, "type": draw.kind, "split": draw.split}
        try:
            made = QuestionWriter(self._teacher, self._lookup, draw, trace).write()
            self._asked.add(draw.id, made.question)
            row |= {"kept": True, "question": made.question, "golden_answers": made.answers}
            row |= {"evidence": made.evidence}
        except Exception as error:
            # One attempt must not cost a run of thousands its other questions.
            row |= {"kept": False, "reason": reason_for(error), "detail": str(error) or type(error).__name__}
            row |= {"excerpts": [excerpt.shown for excerpt in draw.excerpts]}
        self._drops_in_a_row = 0 if row["kept"] else self._drops_in_a_row + 1
        return row | {"trace": trace, "format_version": FORMAT_VERSION}

    def tally(self, row: JsonRow) -> str:
        self.attempts += 1
        self.kept += row["kept"]
        if row["kept"]:
            # This is how a resumed run learns of its earlier questions.
            with suppress(Dropped):
                self._asked.add(row["id"], row["question"])
        return f"from {self.attempts} attempts"


def _export(folder: Path, count: int, teacher: str) -> dict[str, Any]:
    """Write the first `count` kept questions, in the order in which they were drawn."""
    rows = sorted(read_rows(folder / ATTEMPTS), key=lambda row: int(row["id"].rpartition("_")[2]))
    kept = [row for row in rows if row["kept"]][:count]
    if len(kept) == count:
        rows = rows[: rows.index(kept[-1]) + 1]
    for split, name in FILES.items():
        with replacing(folder / name) as file:
            for row in kept:
                if row["split"] == split:
                    line = json.dumps(_question_row(row, teacher), ensure_ascii=False)
                    file.write(line.encode(errors="backslashreplace") + b"\n")
    splits = Counter(row["split"] for row in kept)
    summary = {
        **_yield(rows),
        **{split: splits[split] for split in FILES},
        "types": {kind.value: _yield([row for row in rows if row["type"] == kind]) for kind in QuestionKind},
        "format_version": FORMAT_VERSION,
    }
    write_json(folder / SUMMARY, summary)
    return summary


def _question_row(row: JsonRow, teacher: str) -> JsonRow:
    metadata = {
        "type": row["type"],
        "evidence": row["evidence"],
        "source": "model-written",
        "teacher": teacher,
        "format_version": FORMAT_VERSION,
    }
    return {key: row[key] for key in ("id", "question", "golden_answers")} | {"metadata": metadata}


def _yield(rows: Sequence[JsonRow]) -> dict[str, Any]:
    drops = Counter(row["reason"] for row in rows if not row["kept"])
    kept = len(rows) - drops.total()
    return {
        "attempts": len(rows),
        "kept": kept,
        "yield": kept / max(1, len(rows)),
        "dropped": dict(drops.most_common()),
    }
