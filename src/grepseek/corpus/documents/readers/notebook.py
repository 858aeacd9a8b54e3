"""Jupyter notebooks: each cell's source, and the text that it printed."""

import json
from collections.abc import Iterator
from typing import Any

from grepseek.base import open_text
from grepseek.corpus.documents.document import Block, Code, Document, Section, Unreadable, titled
from grepseek.corpus.documents.readers.html import html_blocks
from grepseek.corpus.documents.readers.markdown import markdown_blocks


def read_notebook(document: Document) -> Iterator[Block]:
    with open_text(document.path, document.encoding) as text:
        try:
            notebook = json.load(text, object_hook=_compact)
        except json.JSONDecodeError as fault:
            raise Unreadable(f"it is not JSON (see line {fault.lineno})") from None
    if not isinstance(notebook, dict) or "cells" not in notebook:
        raise Unreadable("it is not a notebook of format 4; open it in Jupyter and save it")
    for number, cell in enumerate(notebook["cells"], 1):
        yield Section({"cell": number}, keeps_headings=True)
        if cell.get("cell_type") == "markdown":
            found = markdown_blocks(cell.get("source", ""))
            yield from titled(document, found) if number == 1 else found
        else:
            yield Code(0, cell.get("source", ""))
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            if "text/html" in data and data.get("text/plain", "<").startswith("<"):
                yield from html_blocks(data["text/html"])
                continue
            error = f"{output['ename']}: {output.get('evalue', '')}" if "ename" in output else ""
            if printed := output.get("text") or data.get("text/markdown") or data.get("text/plain") or error:
                yield Code(0, f"Output: {printed}")


def _compact(fields: dict[str, Any]) -> dict[str, Any]:
    """Without images and metadata, and with text that is stored as a list of lines joined."""
    return {
        name: "".join(value)
        if isinstance(value, list) and all(isinstance(line, str) for line in value)
        else value
        for name, value in fields.items()
        if name != "metadata" and not name.startswith(("image/", "application/"))
    }
