"""A cold start, from paths and names to a folder of trajectories."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from grepseek.agent import resolve_settings
from grepseek.base import GrepSeekError, setting
from grepseek.models import DEFAULT_REQUEST_TIMEOUT, ModelDescription, Replier, Settings, load_tokenizer
from grepseek.runs import (
    WHERE_GOLD_GOES,
    Question,
    Questions,
    QuestionSet,
    check_run_folder,
    keep_questions_out,
    select_questions,
    stored_settings,
)
from grepseek.search import Globs, Locations, Searcher
from grepseek.training.data.coldstart.attempts import ColdStart, Tutor
from grepseek.training.data.coldstart.folder import TRACES, from_stored
from grepseek.training.data.coldstart.labels.metadata import Labels
from grepseek.training.data.coldstart.labels.tutor import LabelTutor
from grepseek.training.data.coldstart.llm.tutor import ModelTutor
from grepseek.training.data.coldstart.searches import TutorEnvironment
from grepseek.training.data.outcome import DropReason
from grepseek.training.data.teacher import check_parallel, open_teacher
from grepseek.training.inputs import PAPER_FORMAT, StrPath, open_passages, training_sets

HEAD = 5
RECOVERY_SHARE = 0.1
PARALLEL_ALONE = 2
_log = logging.getLogger(__name__)


def cold_start(
    corpus: Searcher | Locations,
    questions: Questions,
    out_dir: StrPath,
    *,
    teacher: str | Replier | None = None,
    base_url: str | Sequence[str] | None = None,
    api_key: str | None = None,
    extra_body: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    request_timeout: float = DEFAULT_REQUEST_TIMEOUT,
    assist: bool | None = None,
    brief: bool | None = None,
    system_prompt: str | None = None,
    tokenizer: StrPath | None = None,
    head: int | None = None,
    max_turns: int | None = None,
    tool_max_tokens: int | None = None,
    context_tokens: int | None = None,
    recovery_share: float | None = None,
    sample: int | None = None,
    seed: int | None = None,
    parallel: int | None = None,
    sketch: bool = True,
    resume: bool = False,
    encoding: str | None = None,
    exclude: Globs = (),
    include: Globs = (),
) -> dict[str, Any]:
    """Make verified search trajectories for `train_sft`, and return the contents of `summary.json`.

    With neither `teacher` nor `base_url`, no model is used: the tutor works from the questions' labels.

    Args:
        corpus: An open corpus, or its location as for `open_corpus`.
        questions: A file of questions with gold answers, a benchmark's name for its train split, or a list.
        out_dir: The folder for the run. An earlier run there is never overwritten.
        teacher: A name as for `open_model`, or an open model. A `ServerModel` samples as it was made to,
            and any other teacher as in the paper.
        base_url, api_key, request_timeout: The teacher's server or servers, as for `open_model`.
        extra_body, headers: Fields and headers to add to every request to the teacher.
        assist, brief, system_prompt, tokenizer, max_turns, tool_max_tokens, context_tokens: The settings
            of the agent that is being taught, as for `Agent`. The defaults are the paper's.
        head: The lines that a command keeps. The default is 5.
        recovery_share: The share of trajectories that recover from an empty search. The default is 0.1,
            or 0 with `assist`.
        sample, seed: Draw `sample` questions of each set. The seed, 0 by default, also fixes the wording.
        parallel: Questions in flight. The default suits the teacher.
        sketch: Whether to build and use the sketch of a corpus that is given by its location.
        resume: Carry on the run in `out_dir`, with the prompt and settings that it stored.
        encoding: That of questions and documents that are not UTF-8 and have no byte-order mark.
        exclude, include: As for `open_corpus`.

    Example:
        >>> cold_start("notes", "questions.csv", "runs/coldstart", assist=True)["kept"]
    """
    check_parallel(parallel)
    folder = Path(out_dir).expanduser()
    earlier = stored_settings(folder) if resume else {}

    def chosen(name: str, given: Any, default: Any) -> Any:
        return earlier.get(name, default) if given is None else given

    given = Settings.of(
        assist=assist,
        brief=brief,
        system_prompt=system_prompt,
        tokenizer=tokenizer and str(tokenizer),
        max_turns=max_turns,
        tool_max_tokens=tool_max_tokens,
        context_tokens=context_tokens,
    )
    seed = chosen("seed", seed, 0)
    given_sets = training_sets(questions, encoding=encoding)
    sets = _question_sets(given_sets, sample, seed)
    with open_passages(corpus, sketch, encoding, exclude, include) as searcher:
        check_run_folder(folder, searcher)
        keep_questions_out(searcher, given_sets)
        student = ModelDescription()
        settings = resolve_settings(student, searcher, PAPER_FORMAT.over(given), stored=from_stored(earlier))
        share = chosen("recovery_share", recovery_share, 0.0 if settings.assist else RECOVERY_SHARE)
        ruler = load_tokenizer(settings.tokenizer) if settings.tokenizer else None
        environment = TutorEnvironment(searcher, settings, chosen("head", head, HEAD), ruler)
        _check(environment, share)
        tutor: Tutor
        facts: dict[str, Any]
        if teacher is None and not base_url:
            _note_missing_labels(sets)
            if settings.brief and not settings.assist:
                _log.warning(
                    f"warning: without {setting('assist', True)}, each "
                    f"{setting('brief', True)} trajectory starts with a find that fails"
                )
            tutor, facts, parallel = LabelTutor(environment, seed), {}, parallel or PARALLEL_ALONE
        else:
            opened = open_teacher(
                teacher, base_url, api_key, extra_body, request_timeout, earlier, headers=headers
            )
            tutor, facts = ModelTutor(opened, environment), opened.facts
            parallel = parallel or opened.parallel
        run = ColdStart(tutor, environment, share, seed)
        summary = run.run(sets, folder, facts=facts, parallel=parallel, resume=resume)
    if failed := summary["dropped"].get(DropReason.FAILURE):
        _log.warning(
            f"warning: %d questions failed (see %s); {setting('resume', True)} retries them",
            failed,
            folder / TRACES,
        )
    return summary


def _check(environment: TutorEnvironment, recovery_share: float) -> None:
    settings = environment.settings
    if settings.max_turns < 2:
        raise GrepSeekError(f"{setting('max_turns')} must be at least 2: one to search, and one to answer")
    if environment.head < 1:
        raise GrepSeekError(f"{setting('head')} must be at least 1")
    if not 0 <= recovery_share <= 1:
        raise GrepSeekError(f"{setting('recovery_share')} is a number from 0 to 1")
    if recovery_share and settings.assist:
        _log.warning("warning: assisted search loosens a search that would be empty, so few will recover")


def _question_sets(given: list[QuestionSet], sample: int | None, seed: int) -> dict[str, list[Question]]:
    for each in given:
        if not (each.has_gold or any(question.is_unanswerable for question in each.questions)):
            raise GrepSeekError(f"{each.name} has no gold answers; {WHERE_GOLD_GOES}")
    sets = {each.name: each.questions for each in given}
    # Many sets number their rows alike. An id that two share gets its set's position in front.
    uses = Counter(question.id for asked in sets.values() for question in asked)
    return {
        name: [
            question if uses[question.id] == 1 else replace(question, id=f"{number}:{question.id}")
            for question in select_questions(asked, sample=sample, seed=seed)
        ]
        for number, (name, asked) in enumerate(sets.items(), 1)
    }


def _note_missing_labels(sets: dict[str, list[Question]]) -> None:
    """Labels in a layout that is not read would otherwise cost every multi-hop question in silence."""
    for name, questions in sets.items():
        labels = [Labels.of(question) for question in questions if question.golden_answers]
        if labels and not any(each.titles or each.is_stepwise for each in labels):
            note = "has no supporting titles or decomposition in 'metadata', so each question gets one hop"
            _log.info("%s %s", name, note)
