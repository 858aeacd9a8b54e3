"""Takes a document from another folder's store, so that it is read once, whichever folders include it."""

import shutil
from collections.abc import Sequence
from contextlib import closing, suppress

from grepseek.base import Busy, cache_entries, sole_writer
from grepseek.search import Additions, DocumentRecord, DocumentStore, Root
from grepseek.text import renamed_line, stored_name


def borrow(
    wanted: Sequence[DocumentRecord], roots: Sequence[Root], store: DocumentStore, additions: Additions
) -> list[DocumentRecord]:
    """Adds those that another store has as they are now, and returns the rest."""
    missing, own = {record.source: record for record in wanted}, store.records.state()
    for entry in cache_entries():
        is_other = entry.kind == "documents" and entry.folder != store.folder
        if missing and own and is_other and any(entry.overlaps(root.path) for root in roots):
            other = DocumentStore(entry.folder)
            # Its own writer may be waiting for this store, so it is not waited for.
            with suppress(Busy, PermissionError), sole_writer(entry.folder), closing(other.records):
                if (state := other.state()) and state.options == own.options and not state.next_older:
                    _take(missing, other, additions)
    return [record for record in wanted if record.source in missing]


def _take(missing: dict[bytes, DocumentRecord], other: DocumentStore, additions: Additions) -> None:
    draft = f"{additions.drafts}/borrowed"
    for found in other.records.with_keys([k for k, one in other.records.sources().items() if one in missing]):
        record = missing.get(found.source)
        if record and record.is_asked_for == found.is_asked_for and other.is_sound(found):
            size = 0
            for line in other.lines(found):
                size += additions.lines.write(
                    renamed_line(line, stored_name(found.name), stored_name(record.name))
                )
            if found.text_size is not None:
                shutil.copy2(other.texts / found.name, draft)
            additions.add(found._replace(name=record.name, mark=record.mark, size=size), draft)
            del missing[found.source]
