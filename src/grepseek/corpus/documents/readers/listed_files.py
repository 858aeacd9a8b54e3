"""Which files of an archive a walk would leave out of a folder that had the same files."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from grepseek.base import janitor
from grepseek.corpus.documents.document import Unreadable
from grepseek.corpus.documents.readers.allowance import check_room, spend
from grepseek.search import left_out_by_a_walk

_WITH_RULES = (".gitignore", ".ignore", ".rgignore", "run.json")
_NOT_JUDGED = "it could not be checked against the rules for hidden and ignored files; unpack it"


def left_out_of(files: Mapping[str, Iterable[bytes]]) -> dict[str, str]:
    """`files` have their chunks by their names. The name of a folder that is left out ends in a slash.

    The walk is of a private tree of empty files, except for those that hold its rules. A folder is filled
    only as it is entered, so one that is left out costs nothing.
    """
    entries: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for name in files:
        for entry in with_its_folders(name):
            spend(1 + len(entry) // 100)
            entries[entry[: entry.rstrip("/").rfind("/") + 1]][entry] = None
    made, unjudged = 0, list[str]()

    def fill(folder: str) -> None:
        nonlocal made
        names = entries.pop(f"{Path(folder).relative_to(top)}/".removeprefix("./"), {})
        check_room(made := made + sum(name in files for name in names), 0)
        for name in names:
            try:
                if name.endswith("/"):
                    (top / name).mkdir()
                    continue
                with (top / name).open("xb") as file:
                    if name.rpartition("/")[2] in _WITH_RULES:
                        spend(file.write(next(iter(files[name]), b"")))
            except OSError:
                # A name may be too long for this system, or be a file's as well as a folder's.
                unjudged.append(name)
            except Unreadable:
                # Rules that are lost may be about anything beside them.
                unjudged.extend(names if name.endswith("ignore") else ())

    with tempfile.TemporaryDirectory(dir=janitor().folder) as private:
        top = Path(private).resolve()
        whys = left_out_by_a_walk(top, fill)
    return {**dict.fromkeys(unjudged, _NOT_JUDGED), **whys}


def with_its_folders(name: str) -> Iterator[str]:
    """The outermost comes first."""
    yield from (name[: at + 1] for at, letter in enumerate(name) if letter == "/")
    yield name
