"""The Python interface to a corpus of documents, in which its files stand where a shell's would."""

from collections.abc import Sequence

from grepseek.corpus.browse.files import Files
from grepseek.corpus.browse.pictures import draw_page
from grepseek.corpus.browse.typed_commands import run_typed
from grepseek.search import DEFAULT_MAX_BYTES, DEFAULT_TIMEOUT, Query, Result, Searcher, as_corpus
from grepseek.text import Passage


class Browser:
    """Lists, outlines, reads and searches the files that a corpus of documents was cut from.

    Args:
        searcher: From `open_corpus`.
        timeout, max_bytes, assist: As for its `run`.

    Example:
        with grepseek.open_corpus("notes") as corpus:
            browser = grepseek.Browser(corpus)
            print(browser.files.names("*.md"), browser.outline("lease.md"))
    """

    def __init__(
        self,
        searcher: Searcher,
        timeout: float = DEFAULT_TIMEOUT,
        max_bytes: int = DEFAULT_MAX_BYTES,
        *,
        assist: bool = False,
    ) -> None:
        self.files = Files(as_corpus(searcher), timeout)
        self._limits = timeout, max_bytes, assist

    def run(self, command: str, paths: Sequence[str] = ()) -> tuple[str, Result]:
        """Run `ls`, `outline`, `read`, `find`, or a pipeline that may name files. `paths` confine it.

        The result comes after the command.
        """
        return command, run_typed(self.files.corpus, Query(command, *self._limits), browses=True, paths=paths)

    def outline(self, path: str) -> str:
        """A file's headings, each with its place."""
        return self.files.outline(path)

    def read(self, path: str, page: str = "", lines: str = "") -> list[Passage]:
        """The passages of a file, or of a range such as "3" or "40-80" of its pages or lines."""
        return self.files.read(path, page, lines)

    def picture(self, path: str, page: int) -> bytes:
        """A page of a PDF as a PNG. A scan can be drawn, but not a file from which a secret was taken out."""
        return draw_page(self.files, path, page)[1].png
