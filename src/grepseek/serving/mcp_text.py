"""What an MCP client is shown: passages as compact text, each under its id and its place."""

from collections.abc import Sequence

from grepseek.corpus import keeps_lines, numbered_lines, overlap
from grepseek.search import Result
from grepseek.text import TABLE, Passage, heading_path, place_in_file, with_id

MOST_BYTES = 16_000
"""Of any tool's output: about 4,000 tokens."""


def shown_result(result: Result, *, as_passages: bool) -> str:
    stdout = result.checked().text_with_places
    if result.truncated:
        stdout = stdout[: stdout.rfind("\n") + 1] or stdout
    lines = stdout.removesuffix("\n").split("\n")
    if as_passages and not result.form.of_files:
        passages = map(Passage.parse, lines)
        lines = [
            line if each.text == line else _block(each) + "\n"
            for line, each in zip(lines, passages, strict=True)
        ]
    remarks = [result.stderr[:2000].decode(errors="replace").strip(), result.notice]
    if result.truncated:
        remarks.append(f"The output was cut at {MOST_BYTES:,} bytes. Narrow the search, or end it with head.")
    text = "\n".join(lines).rstrip("\n") or "[no output]"
    if result.absence:
        text = f"[{result.absence}]\n{text}"
    return "\n".join([text, *(f"[{remark}]" for remark in remarks if remark)])


def shown_in_order(passages: Sequence[Passage]) -> str:
    """Passages that follow each other in one file, without what each repeats of the one before."""
    blocks, size = list[str](), 0
    for before, passage in zip([None, *passages], passages, strict=False):
        block = _block(passage, before)
        if (size := size + len(block.encode()) + 1) > MOST_BYTES - 200 and blocks:
            blocks.append(f"[It goes on at {place_in_file(passage)}, in passage {passage.id}.]")
            break
        blocks.append(block)
    return bounded("\n".join(blocks))


def bounded(text: str, most_bytes: int = MOST_BYTES) -> str:
    data = text.encode(errors="replace")
    cut = len(data) > most_bytes
    return data[:most_bytes].decode(errors="ignore") + (f" [cut at {most_bytes:,} bytes]" if cut else "")


def _block(passage: Passage, before: Passage | None = None) -> str:
    if not passage.file:
        return with_id(passage)
    headings, table, text = passage.parts()
    path = heading_path(passage)
    if keeps_lines(passage) or (before is not None and keeps_lines(before)):
        path, text = "", "\n".join(f"{number}: {line}".rstrip() for number, line in numbered_lines(passage))
        if before is not None:
            return text
    lines = [
        f"[{passage.id}, {place_in_file(passage)}] {path}".rstrip(),
        f"[{TABLE} {table}]" if table else "",
    ]
    if before is not None and (before.title, before.parts()[0]) == (passage.title, headings):
        if repeated := overlap(before.parts()[2], text):
            text = text[repeated:].lstrip()
        is_same_page = "line" not in passage.fields and place_in_file(before) == place_in_file(passage)
        lines = [] if is_same_page else [f"[{place_in_file(passage)}]"]
    return "\n".join(filter(None, [*lines, text]))
