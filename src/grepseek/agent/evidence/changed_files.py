"""Whether a passage that was shown for an earlier question is still in its file."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from grepseek.agent.evidence.citations import fault
from grepseek.agent.evidence.clauses import standing
from grepseek.agent.evidence.quotations import OMISSION, is_quoted
from grepseek.agent.trajectory import Source, Trajectory
from grepseek.base import GrepSeekError
from grepseek.search import CORPUS_NAME, OpenCorpus
from grepseek.text import without_labels

_TIMEOUT = 10.0
_LONGEST_PATTERN = 200


def without_changed_sources(
    trajectory: Trajectory, history: Sequence[Trajectory], corpus: OpenCorpus
) -> Trajectory:
    """With a fault in place of each source from an earlier question whose text is no longer in its file.

    Only the sources that this question's searches did not show again are looked up.
    """
    earlier = {passage["number"]: passage for each in history for passage in each.passages}
    for shown_again in trajectory.passages:
        earlier.pop(shown_again["number"], None)
    sources, faults = [], []
    for source in trajectory.sources or []:
        if (passage := earlier.get(source.get("number"))) and (problem := _problem(passage, corpus)):
            faults.append(fault([passage["number"]], problem))
        else:
            sources.append(source)
    if not faults:
        return trajectory
    return replace(trajectory, sources=sources, citation_faults=[*trajectory.citation_faults, *faults])


def _problem(passage: Source, corpus: OpenCorpus) -> str:
    where = passage.get("file", "the corpus")
    try:
        if _is_still_there(passage, corpus):
            return ""
    except GrepSeekError:
        return f"is from {where}, which could not be read again and may have changed"
    return f"is from {where}, which has changed since that passage was read"


def _is_still_there(passage: Source, corpus: OpenCorpus) -> bool:
    text, file = standing(passage["text"]), passage.get("file")
    if "id" not in passage:
        # It is a line of a file, as a command printed it.
        piece = max(OMISSION.split(passage["text"].partition("\n")[0]), key=len).strip()[:_LONGEST_PATTERN]
        is_a_folder = corpus.holds_texts() or corpus.describe().raw
        path = f"./{file or ''}" if is_a_folder else CORPUS_NAME
        found = corpus.run(shlex.join(["rg", "-F", "-m", "100", "-e", piece, path]), timeout=_TIMEOUT)
        if found.timed_out:
            found.checked()
        return is_quoted(text, (standing(hit.text) for hit in found.hits))
    if not file:
        return is_quoted(
            text, (each.text for each in corpus.passages_around(str(passage["id"]), 0, _TIMEOUT))
        )
    # An edit elsewhere in the file may have moved the places where it is cut into passages.
    now = corpus.passages(file, _TIMEOUT)
    return is_quoted(without_labels(text), [standing("\n".join(each.parts()[2] for each in now))])
