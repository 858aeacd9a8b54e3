"""The Rust kernel. Private: only `grepseek.text` and `grepseek.search` use it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar, Literal, TypedDict, final, type_check_only

from grepseek.search.engine.filters import LineFilter
from grepseek.search.engine.kernel import Hits
from grepseek.search.engine.plan import Reader
from grepseek.search.sandbox.workspace import Launch
from grepseek.search.selection.folder_walk import Root
from grepseek.search.tree.plan import Among

class HandOver(Exception):
    """The kernel cannot promise the real programs' bytes. The message says why."""

class WasCut(HandOver):
    """A file was cut short while the kernel read it."""

@final
class Mapping:
    def __init__(self, descriptor: int) -> None: ...
    def resident_share(self) -> float: ...
    def read_all(self) -> None:
        """Read every byte on all cores and do nothing with them."""
    def was_cut(self) -> bool:
        """Whether the file was cut short since it was mapped, even if it has been filled again."""
    def map_all(self) -> None:
        """Take the page faults now that the first searches with a sketch would."""
    def digest(self) -> str:
        """Of every byte. Raises WasCut."""
    def is_plain(self, continues: bool) -> bool:
        """It has no NUL and no UTF-16 mark; nor a mark at its start, if it `continues` another file."""
    def around(self, line: tuple[int, int], before: int, after: int) -> list[bytes]:
        """That many lines before a line's start, and after its end."""

@final
class Sketch:
    def __init__(self, descriptor: int, mapping: Mapping) -> None:
        """Raises OSError, whose text completes "the sketch ...", if its head is not sound."""
    def is_fresh(self) -> bool: ...
    def is_sound(self) -> bool: ...
    def restamp(self, sketch: int, corpus: int) -> None:
        """Have it pass for fresh with a corpus that has only lost text since. Both are descriptors."""
    def fault(self) -> str | None: ...

@final
class Term:
    """A filter of assisted search. `names` are folded, and `forms` are not.

    `edges` say whether a form must start a word, and whether it must end one.
    """

    def __init__(
        self, written: LineFilter | None, forms: Sequence[str], edges: tuple[bool, bool], names: Sequence[str]
    ) -> None: ...
    def spelled(self, how: Literal["as written", "capitalised", "any"]) -> Term: ...
    def is_in(self, line: bytes) -> bool: ...
    def is_written_in(self, line: bytes) -> bool: ...

@final
class Stage:
    @staticmethod
    def filter(options: LineFilter) -> Stage: ...
    def seeking(self, sought: Term) -> Stage:
        """The same filter, for the lines that hold a term. It must print no match on its own."""
    @staticmethod
    def term(sought: Term) -> Stage: ...
    @staticmethod
    def lines(first: int, last: int | None) -> Stage: ...
    @staticmethod
    def first_bytes(count: int) -> Stage: ...
    @staticmethod
    def cut(ranges: Sequence[tuple[int, int]]) -> Stage: ...
    @staticmethod
    def field(separator: int, number: int) -> Stage: ...
    @staticmethod
    def sort(numeric: bool, reverse: bool, unique: bool) -> Stage: ...
    @staticmethod
    def uniq(counted: bool) -> Stage: ...
    @staticmethod
    def last_lines(count: int) -> Stage: ...
    @staticmethod
    def count_lines(suffix: str = "") -> Stage: ...

@final
class Search:
    """It runs once any search is read, and must be closed when done with."""

    def __init__(
        self,
        mapping: Mapping,
        sketch: Sketch | None,
        stages: Sequence[Stage],
        reader: Reader | Hits,
        unit: int | None,
        within: int | None = None,
        start: int = 0,
    ) -> None: ...
    def uses_sketch(self) -> bool: ...
    def read(self, seconds: float) -> tuple[bytes, int | None]:
        """Wait for output. The exit code comes with the last of it. Raises HandOver."""
    def take_remarks(self) -> bytes: ...
    def take_hits(self, most_bytes: int) -> tuple[list[tuple[bytes, int, int]], bool]:
        """Each line that passed, with its offset and number; and whether they all fitted."""
    def cancel(self) -> None:
        """Any thread may call this."""
    def close(self) -> None: ...

def print_lines(stages: Sequence[Stage], lines: Sequence[tuple[bytes, int, bool]]) -> tuple[bytes, int]:
    """The output and exit code if the first stage, a filter, chose these lines or had them as context."""

def branches(pattern: str, posix: bool) -> list[tuple[str, str | None, bool]] | None:
    """Of a simple regex: each one's text, its regex if it is more than that, and if it is a whole word."""

class Wording:
    def __init__(
        self,
        question: str,
        command: Sequence[str],
        language: str,
        inside_words: bool,
        spellings: Sequence[tuple[str, Sequence[str]]],
        rarities: Sequence[tuple[float, float]],
    ) -> None: ...
    def words(self) -> list[tuple[str, float]]:
        """Each word folded, with its rarity."""
    def rarities_in(self, mapping: Mapping) -> list[tuple[float, float]]:
        """Of each word, in the corpus's text and in its paths."""
    def nearness(self, lines: Sequence[bytes]) -> list[tuple[float, float]]:
        """For each line, the cosine of its words together to the question's, and of the nearest ones."""
    def is_long(self) -> bool:
        """It has too many words for its rarest few to stand for them all."""
    def part(self, words: Sequence[int]) -> Wording:
        """Only the words at these indexes, which must rise."""
    def lacking(self, lines: Sequence[bytes]) -> list[int]:
        """The words that none of the lines has."""
    def as_written(self, question: str, words: Sequence[int]) -> list[str]:
        """Those words as its question has them, but for function words and mere pieces of words."""
    def places_in(self, text: str) -> list[tuple[int, int, int]]:
        """The start and end of each word in `text`, in order, and which word it is."""
    def features(
        self, lines: Sequence[bytes], subject: Term | None, filters: Sequence[Term]
    ) -> list[tuple[int, list[float]]]: ...
    def rank(
        self,
        lines: Sequence[bytes],
        subject: Term | None,
        filters: Sequence[Term],
        weights: Sequence[float],
        feedback: tuple[float, float],
    ) -> list[tuple[float, int, int, bool]]:
        """The score, index and page of each distinct line, best first."""

class Cover:
    MOST_WORDS: ClassVar[int]
    """Of a wording with more, only so many of the rarest count."""
    def __init__(
        self,
        mapping: Mapping,
        sketch: Sketch | None,
        wording: Wording,
        required: Sequence[Term],
        quota: tuple[int, int, bool, int],
    ) -> None: ...
    @staticmethod
    def floor(scores: Sequence[int], quota: tuple[int, int, bool, int]) -> int:
        """The lowest score that a line is kept with, beside one that has `best`."""
    def advance(self, seconds: float) -> bool:
        """Whether the best lines are now known. Raises `WasCut`."""
    def take_lines(self, numbered: bool) -> list[tuple[int, tuple[bytes, int, int]]]: ...

class Lookup:
    def __init__(
        self, mapping: Mapping, sketch: Sketch | None, wording: Wording, required: Sequence[Term]
    ) -> None: ...
    def advance(self, seconds: float) -> bool:
        """Whether the words that no line has are now known. Raises `WasCut`."""
    def unfound(self) -> list[int]: ...

def language_in(mapping: Mapping, question: str) -> str:
    """The code of the language whose lines have most of its words. Empty for one that has no stemmer."""

def related_words(word: str, least: float) -> list[str]:
    """Those whose vectors have at least that cosine to a folded word's, nearest first."""

def may_be_mistyped(word: str) -> bool: ...
def meant_in(words: Sequence[str], lines: Sequence[bytes]) -> list[list[str]]:
    """For each folded word, those of the lines that it may be a slip for, likeliest first."""

def meant_in_english(word: str) -> list[str]: ...
def feature_names() -> list[str]: ...
def is_english(text: bytes) -> bool: ...
def count_words(text: bytes, words: bytes) -> int: ...
def build_sketch(
    mapping: Mapping,
    earlier: Sketch | None,
    descriptor: int,
    report: Callable[[int], object],
    geometry: tuple[int, int, int] | None,
    words: bool = False,
) -> int:
    """Return the bytes of corpus indexed anew. `report` gets the bytes done, and cancels by raising."""

def fold_spelling(text: bytes) -> str: ...
def spawn(launch: Launch, stdin: int, stdout: int, stderr: int) -> tuple[int, bool]:
    """Return the process id, and whether Landlock confines it."""

def threads() -> int: ...
def check_glob(glob: str) -> None:
    """Raises ValueError."""

def credentials_in(paths: Sequence[str | Path]) -> list[str | None]:
    """For each file whose content is credentials, the name of its `Why`."""

def credentials_of(name: str, content: bytes) -> str | None:
    """The same, by a file's name too."""

def keys_in(text: bytes) -> list[tuple[int, int]]:
    """The start and the end of each private key or token."""

def are_password_columns(names: Sequence[str]) -> bool: ...
def fingerprint_of_git_index(index: str) -> int:
    """It changes only when a hidden file comes to be tracked, or ceases to be."""

@type_check_only
class Notes(TypedDict):
    outer_rules: list[str]
    failed: list[tuple[Path, int]]
    judged: int
    looked_at: list[str]
    asked_for: list[str]

@final
class Tree:
    """The files of some roots. It has none until it is refreshed."""

    def __init__(self, roots: Sequence[Root], skipped: Path, texts: Path | None) -> None:
        """With `texts`, that folder has each file's text, which is searched in its place."""
    def refresh(self, changed: Sequence[str] | None, watch: Callable[[str], object] | None) -> Notes:
        """`watch` is told of each folder before it is listed, and of each file that has several names."""
    def adopt(self, listing: int, text: Mapping, sketch: Sketch) -> None:
        """Raises OSError if the list is unsound, or is not that of the text."""
    def judged(self, since: float) -> bytes:
        """The stamps of its files, which hold no credentials, less those that changed around that time."""
    def take_as_judged(self, judged: bytes) -> None: ...
    def drop_pack(self) -> None: ...
    def files(self) -> Files: ...

@final
class Scrub:
    """The files of a pack whose text must go."""

    def run(self, text: int, sketch: int, listing: int) -> None:
        """Overwrites it in the pack's own three files."""

def changed_files(sources: bytes, within: Sequence[Path], seen: Files | None) -> list[int]:
    """The places among a store's sources of the files at and below `within` that have changed or gone."""

def changed_in_pack(
    listing: int,
    text: Mapping,
    sketch: Sketch,
    roots: Sequence[Root],
    within: Sequence[Path],
    seen: Files | None,
) -> Scrub | None:
    """Those at and below `within` that have been changed or removed. Raises OSError as `adopt` does."""

@final
class Files:
    """One state of a tree. Names are as commands write them, and the top is ""."""

    def layout(self) -> int:
        """It changes whenever a name comes or goes."""
    def count(self) -> int: ...
    def arrears(self) -> int:
        """What a new pack would save each search, in bytes of scanning."""
    def cost(self) -> int:
        """What reading every file takes, in the same measure."""
    def left_out(self) -> list[tuple[str, str, bool]]:
        """Each name comes with the name of its `Why`, and whether it is a folder's."""
    def stale_text(self) -> Scrub | None:
        """The files of its pack that it no longer has."""
    def sum_of_marks(self) -> int:
        """By exclusive or. A file's mark is a hash of its name, its size and its times."""
    def compare(self, name: str, marks: set[int]) -> tuple[list[tuple[str, str, int, list[int]]], set[int]]:
        """At and below a name: each file that has none of these marks, and the marks that no file has.

        A file is its name, its path, its mark and its stamp.
        """
    def without(self, names: Sequence[str]) -> Files:
        """Less these documents, which have no text, and less the folders that then have none."""
    def only(self, names: set[str]) -> Files:
        """Less all other documents, which no real program can then reach."""
    def is_folder(self, name: str) -> bool: ...
    def below(self, name: str) -> list[str]:
        """The file of this name, or the files below this folder."""
    def larger_below(self, name: str, size: int) -> list[str]:
        """Those of them that have more than `size` bytes."""
    def ending_in(self, ends: Sequence[str]) -> list[str]: ...
    def withholdings(self) -> int: ...
    def has_newline_in_a_name(self) -> bool: ...
    def entries(self, folder: str) -> tuple[list[str], list[str]]:
        """The files and the folders that are directly in it."""
    def path_if_whole(self, name: str) -> str | None:
        """Where a file is, or a folder of which nothing is left out."""
    def map(self, name: str) -> Mapping:
        """Raises HandOver."""
    def write_pack(self, text: int, listing: int, report: Callable[[int], object]) -> None:
        """`report` gets the files done, and cancels by raising."""

def search_files(files: Files, among: Among, stages: Sequence[Stage], unit: int | None) -> Search:
    """Raises HandOver."""
