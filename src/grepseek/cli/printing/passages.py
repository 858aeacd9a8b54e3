"""Printing the passages that `find` gives: each under a place that a terminal can open."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.style import Style

from grepseek.cli.printing import encodable
from grepseek.search import file_named, places_of, roots_of
from grepseek.text import Passage, heading_path, place, place_in_file

NOTHING_FOUND = "No passage has any of those words."
_INDENT = "   "
_PLAIN, _HEADING, _MATCH = Style(), Style(bold=True), Style(bold=True, color="red")


def show_passages(passages: Sequence[Passage], words: str, locations: Sequence[str]) -> None:
    """`locations` are those that the corpus was opened with."""
    # The console only says what the terminal can do. Its own printing would take longer than the search.
    console = Console()
    is_terminal, has_styles = console.is_terminal, console.color_system is not None
    encoding, width = console.encoding, max(20, min(console.width, 110) - len(_INDENT))

    def styled(text: str, style: Style) -> str:
        return (style.without_color if console.no_color else style).render(text) if has_styles else text

    def marked(text: str, style: Style) -> str:
        text, pieces, done = encodable(text, encoding).expandtabs(), list[str](), 0
        for start, end in places_of(words, text) if has_styles else ():
            pieces += styled(text[done:start], style), styled(text[start:end], _MATCH)
            done = end
        return "".join([*pieces, styled(text[done:], style)])

    for number, passage in enumerate(passages, 1):
        _, table, text = passage.parts()
        where, link = _place(passage, locations)
        lines = [""] * (number > 1)
        lines.append(f"{number}. {styled(encodable(where, encoding), Style(color='magenta', link=link))}")
        if context := heading_path(passage):
            lines.append(marked(_INDENT + context, _HEADING))
        for line in filter(str.strip, [table, *text.splitlines()]):
            parts = textwrap.wrap(line, width, break_on_hyphens=False) if is_terminal else [line]
            lines += [marked(_INDENT + part, _PLAIN) for part in parts]
        print("\n".join(lines))


def _place(passage: Passage, locations: Sequence[str]) -> tuple[str, str | None]:
    """Such as "notes/plan.md:12" or "notes/plan.pdf, page 3", and its address if the file is here."""
    if not passage.file:
        path, number = Path(locations[0]).expanduser(), passage.fields["corpus_line"]
        known = "" if passage.id is None else f" (id {passage.id})"
        if not path.is_file():
            return f"line {number}{known}", None
        return f"{_short(path)}:{number}{known}", path.absolute().as_uri()
    found = _on_disk(passage.file, locations)
    name = _short(found) if found else passage.file
    link = found.as_uri() if found else None
    if link and passage.page and not passage.member:
        link += f"#page={passage.page}"
    if place_in_file(passage) == f"line {passage.line}":
        return f"{name}:{passage.line}", link
    return place(passage.fields | {"file": name}), link


def _on_disk(name: str, locations: Sequence[str]) -> Path | None:
    are_here = all(Path(location).expanduser().exists() for location in locations)
    return file_named(name, roots_of(locations)) if are_here else None


def _short(path: Path) -> str:
    path = path.absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
