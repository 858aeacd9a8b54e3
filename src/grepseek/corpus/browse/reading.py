"""A file's outline, and the passages of one of its pages or of a range of its lines."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from grepseek.base import GrepSeekError
from grepseek.corpus.documents.cutting import PASSAGE_BYTES
from grepseek.corpus.documents.document import some_names
from grepseek.corpus.documents.readers.file_types import is_code
from grepseek.text import HEADING_GAP, PLACE_UNITS, DefinitionKind, Passage, definitions_in, place_in_file

_MOST_HEADINGS = 150
_LEAST_OVERLAP = 12
_DEEPEST_INDENT = 4
"""An outline has the methods of a class, and not the functions within those."""
_MESSAGE = re.compile(r"(?:^|, )message (\d{1,9})(?=,|$)")
_RANGE = re.compile(r"(\d{1,9})(?:\s*(?:-|–|:|\.\.|to)\s*(\d{0,9}))?")


def outline(passages: Sequence[Passage], member: str = "") -> str:
    """The size of one file or member, and where each of its headings, messages, members or definitions is."""
    first, last = passages[0], passages[-1]
    name = f"{first.file}/{member}" if member else first.file
    title = f": {first.title}" if first.member == member else ""
    lines = [f"{name}{title} ({len(passages):,} passages; the last is at {place_in_file(last)})"]
    entries = [(0, f"{line.strip()[:100]} (line {at})") for at, line in _defining_lines(passages)]
    before: list[str] = []
    subject: list[str] = []
    for passage in passages:
        is_inside = passage.member != member
        if not is_inside:
            subject = [passage.title] if "message" in _own_units(passage) else []
        # A member is listed by the path that reads it.
        path = [*subject, f"{passage.file}/{passage.member}"] if is_inside else [*subject]
        path += filter(None, passage.parts()[0].split(HEADING_GAP))
        for depth, heading in enumerate(path):
            if path[: depth + 1] != before[: depth + 1]:
                entries.append((depth, f"{heading} ({place_in_file(passage)})"))
        before = path
    deepest = max((depth for depth, _ in entries), default=0)
    while deepest and sum(depth <= deepest for depth, _ in entries) > _MOST_HEADINGS:
        deepest -= 1
    shown = [f"{' ' * depth}{text}" for depth, text in entries if depth <= deepest]
    # Every so many, so that the outline of a long file still reaches its end.
    shown = shown[:: len(shown) // (2 * _MOST_HEADINGS) + 1]
    left_out = (
        [f"[{len(entries) - len(shown):,} more headings are left out.]"] if len(shown) < len(entries) else []
    )
    return "\n".join([*lines, *shown, *left_out] if shown else [*lines, "It has no headings."])


def in_member(passages: Sequence[Passage], path: str) -> tuple[str, list[Passage]]:
    """The member that `path` means, and its passages with those of all that is inside it.

    The path may have a message, as a place has: "message 7, invoice.pdf".
    """
    file = passages[0].file
    if message := _MESSAGE.search(path):
        path = path.replace(message[0], "").strip(", ")
        passages = [each for each in passages if each.fields.get("message") == int(message[1])]
    names = list(dict.fromkeys(each.member for each in passages if each.member))
    is_whole = any(f"{name}/".startswith(f"{path}/") for name in names)
    meant = [path] if is_whole else [name for name in names if name.endswith(f"/{path}")]
    if len(meant) != 1:
        known = f"; it has {some_names(meant or names)}" if names else ""
        raise GrepSeekError(f"{path!r} is not one of the files that were read inside {file}{known}")
    chosen = [each for each in passages if f"{each.member}/".startswith(f"{meant[0]}/")]
    attached = [each for each in chosen if "message" not in _own_units(each) and each.member == meant[0]]
    if len(messages := list(dict.fromkeys(each.fields.get("message") for each in attached))) > 1:
        raise GrepSeekError(
            f"messages {some_names(messages)} each have a file called {path}. "
            f'Name one, as in "{file}, message {messages[0]}, {path}"'
        )
    return meant[0], chosen


def _own_units(passage: Passage) -> list[str]:
    """Those of its file, or of its member. A message that has other units after it only holds the member."""
    keys = list(passage.fields)
    units = [key for key in keys[keys.index("member") if passage.member else 0 :] if key in PLACE_UNITS]
    return [unit for unit in units if unit != "message"] or units


def _defining_lines(passages: Sequence[Passage]) -> list[tuple[int, str]]:
    if not _keep_lines(passages):
        return []
    # A long line is in several passages, and the first has its start.
    lines = dict(line for passage in reversed(passages) for line in numbered_lines(passage))
    text = [lines.get(number, "") for number in range(1, max(lines) + 1)]
    return [
        (one.line + 1, text[one.line])
        for one in definitions_in(passages[0].file, "\n".join(text))
        if one.kind != DefinitionKind.VALUE and one.indent <= _DEEPEST_INDENT
    ]


def _keep_lines(passages: Sequence[Passage]) -> bool:
    """Of one file, whose first passage may be a single long line."""
    return any(map(keeps_lines, passages))


def keeps_lines(passage: Passage) -> bool:
    """Source code does, except in a stored corpus that was built with its lines run together."""
    return is_code(passage.file) and "\n" in passage.text


def numbered_lines(passage: Passage) -> list[tuple[int, str]]:
    """Of source code, whose passages keep their lines."""
    return list(enumerate(passage.text.split("\n"), passage.fields["line"]))


def overlap(before: str, text: str) -> int:
    """How many characters at the start of a passage's text repeat the end of the one before."""
    # Only a passage that was cut for its length is repeated in part.
    if len(before.encode()) >= PASSAGE_BYTES // 3:
        for length in range(min(PASSAGE_BYTES // 5, len(before) // 2), _LEAST_OVERLAP, -1):
            if text.startswith(before[-length:]):
                return length
    return 0


def select(
    passages: Sequence[Passage], page: str, lines: str, has_text: Callable[[], bool], member: str = ""
) -> list[Passage]:
    """`page` also stands for a slide, a message, a cell or the name of a sheet. Both may be ranges.

    `has_text` says whether commands see the file as its text.
    """
    chosen = list(passages)
    own = [each for each in passages if each.member == member]
    inside = next((each for each in passages if each.member != member), None)
    hint = f". Name a file inside it as in {inside.file}/{inside.member}" if inside else ""
    if (page or lines) and not own:
        raise GrepSeekError(f"{passages[0].file} has no pages or lines of its own{hint}")
    unit = next((unit for unit in _own_units((own or chosen)[0]) if unit != "line"), None)
    # A message is read with its attachments, but their pages and lines are not those of their container.
    if lines or (page and unit != "message"):
        chosen = own
    if page:
        if unit is None:
            raise GrepSeekError(f"{passages[0].file} has no pages. Give lines, such as 40-80{hint}")
        if unit == "sheet":
            sheets = [name for name, _ in groupby(str(each.fields.get(unit)) for each in chosen)]
            names = [name for name in sheets if name.casefold() == page.casefold()]
            names = names or [name for at, name in enumerate(sheets, 1) if str(at) == page]
            if not names:
                raise GrepSeekError(f"{passages[0].file} has no sheet {page!r}; it has {', '.join(sheets)}")
            chosen = [each for each in chosen if each.fields.get(unit) in names]
        else:
            chosen = [each for each in chosen if each.fields.get(unit) in _numbers(page)]
    if lines and chosen:
        if "line" not in chosen[0].fields:
            other = ", or see the lines of its text with nl -ba FILE | sed -n '40,80p'" if has_text() else ""
            raise GrepSeekError(f"{passages[0].file} has no lines. Give a page, such as 3{other}{hint}")
        chosen = _on_lines(chosen, _numbers(lines))
    if not chosen:
        wanted = f"lines {lines}" if lines else f"page {page}"
        raise GrepSeekError(
            f"{passages[0].file} has no text at {wanted}; its last is at {place_in_file(own[-1])}{hint}"
        )
    return chosen


def _on_lines(passages: list[Passage], wanted: range) -> list[Passage]:
    if _keep_lines(passages):
        parts = [(each, [line for line in numbered_lines(each) if line[0] in wanted]) for each in passages]
        return [
            replace(each, text="\n".join(text for _, text in kept), fields=each.fields | {"line": kept[0][0]})
            for each, kept in parts
            if kept
        ]
    # Only where a passage starts is known, so the one before the range may reach into it.
    starts = [each.fields.get("line", 0) for each in passages]
    before = [at for at, start in enumerate(starts) if start < wanted.start]
    was_cut = before and len(passages[before[-1]].parts()[2].encode()) >= PASSAGE_BYTES // 2 - 2
    reaches = before[-1:] if was_cut or wanted.start not in starts else []
    if before == list(range(len(starts))) and wanted.start - starts[-1] > len(passages[-1].text):
        return []
    return [each for at, each in enumerate(passages) if starts[at] in wanted or at in reaches]


def _numbers(text: str) -> range:
    if found := _RANGE.fullmatch(text.strip()):
        first = int(found[1])
        if numbers := range(first, (first if found[2] is None else int(found[2] or 10**9)) + 1):
            return numbers
    raise GrepSeekError(f"{text!r} is not one number or one range, such as 3 or 40-80")
