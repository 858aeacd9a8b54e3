"""The files that were not read and could bear on a question, so that no answer passes for the whole truth."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from grepseek.search.assist.wording import Wording
from grepseek.search.file.file_field import matching_files
from grepseek.search.interface import Description, OpenCorpus
from grepseek.search.query import LONGEST_QUESTION
from grepseek.search.result import Result
from grepseek.search.selection.left_out import NO_DOCUMENT, SECRET, Why, printable_name

HEADING = "Not read, and so not searched"

_MOST_NAMED = 10
_MOST_IN_A_SENTENCE = 3
_TOLD_BY_NAME_ALONE = SECRET | NO_DOCUMENT | {Why.Link}


@dataclass(frozen=True, slots=True)
class Unread:
    files: list[dict[str, str]] = field(default_factory=list)
    """Each has a `file` and a `cause`. Those whose names fit the question best are first."""
    more: int = 0
    """How many others there are."""

    def __bool__(self) -> bool:
        return bool(self.files)

    def lines(self, most: int = _MOST_NAMED) -> list[str]:
        named = [f"{each['file']}: {each['cause']}" for each in self.files[:most]]
        rest = len(self.files) - len(named) + self.more
        return [*named, f"and {rest:,} more"] if rest else named

    def sentence(self) -> str:
        """Empty if there are none."""
        if not self.files:
            return ""
        named = "; ".join(f"{each['file']} ({each['cause']})" for each in self.files[:_MOST_IN_A_SENTENCE])
        rest = self.lines(_MOST_IN_A_SENTENCE)[_MOST_IN_A_SENTENCE:]
        return f"{HEADING}: {'; '.join([named, *rest])}. The answer may be there."


def with_unread(result: Result, corpus: OpenCorpus, question: str, paths: Sequence[str] = ()) -> Result:
    """With them in its notice. If the search was confined to `paths`, only the files there are named."""
    described = corpus.describe()
    if paths:
        unread, left_out = (_within(paths, each) for each in (described.unread, described.left_out))
        described = replace(described, unread=unread, left_out=left_out)
    sentence = unread_about(described, question).sentence()
    return replace(result, notice=f"{result.notice} {sentence}".strip())


def _within(paths: Sequence[str], causes: Sequence[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    names = [name.removesuffix("/") for name, _ in causes]
    within = {name for path in paths if names for name in matching_files(path, names)[1]}
    return tuple(each for each, name in zip(causes, names, strict=True) if name in within)


def unread_about(corpus: Description, question: str) -> Unread:
    """Any document that failed could hold the answer, since a scan is often called "scan0042.pdf".

    A photo, an archive or a list of passwords counts only if its name has a word of the question.
    """
    others = [each for each in corpus.left_out if each[1] in _TOLD_BY_NAME_ALONE]
    if not (corpus.unread or others):
        return Unread()
    wording = Wording(question[:LONGEST_QUESTION].encode(errors="replace").decode()).compiled

    def shared_words(name: str) -> int:
        return len({word for *_, word in wording.places_in(printable_name(name).replace("_", " "))})

    scored = [(shared_words(name), name, cause) for name, cause in corpus.unread]
    scored += [(count, name, cause) for name, cause in others if (count := shared_words(name))]
    scored.sort(key=lambda each: -each[0])
    named = [{"file": printable_name(name), "cause": str(cause)} for _, name, cause in scored[:_MOST_NAMED]]
    return Unread(named, len(scored) - len(named))
