"""What the anydoc library reads, as blocks. It holds a whole input in memory, so it is given parts."""

from collections.abc import Iterable, Iterator
from itertools import count

import anydoc

from grepseek.corpus.documents.document import Block, Code, Heading, Text, Unreadable, clean
from grepseek.corpus.documents.readers.allowance import PastLimit, count_copy, spend
from grepseek.corpus.documents.readers.archive import ENCRYPTED
from grepseek.corpus.documents.readers.markup import PLAIN, Look, grid_blocks, marked

PART_BYTES = 2 << 20
_STEPS_TO_CONVERT = 200


def converted(
    data: bytes, kind: anydoc.Format, numbers: Iterator[int], *, italic_is_hidden: bool = False
) -> Iterator[Block]:
    document, reader = parsed(data, kind), AnydocReader(numbers, italic_is_hidden=italic_is_hidden)
    yield from reader.blocks(document.blocks)
    for note in document.notes:
        yield from reader.blocks(note.blocks)


def parsed(data: bytes, kind: anydoc.Format) -> anydoc.Document:
    spend(_STEPS_TO_CONVERT)
    try:
        return anydoc.to_document(data, kind)
    except anydoc.EncryptedError:
        raise Unreadable(ENCRYPTED) from None
    except anydoc.ResourceLimitError as error:
        raise PastLimit(f"it is past a limit of the .{kind} reader ({error})") from None
    except anydoc.ConvertError as error:
        raise Unreadable(f"it is broken, or not a .{kind} file ({error})") from None


class AnydocReader:
    def __init__(self, numbers: Iterator[int], *, italic_is_hidden: bool) -> None:
        """`numbers` gives each paragraph and row its own.

        anydoc has no style for hidden text, so a reader may alter its input to make only that text italic.
        """
        self._numbers, self._italic_is_hidden = numbers, italic_is_hidden

    def blocks(self, blocks: Iterable[anydoc.Block]) -> Iterator[Block]:
        for block in blocks:
            if block.kind == "heading":
                yield Heading(next(self._numbers), self._text(block.content), block.level or 1)
            elif block.kind == "paragraph":
                if text := self._text(block.content):
                    yield Text(next(self._numbers), text)
            elif block.list is not None:
                for at, item in enumerate(block.list.items, block.list.start):
                    label = item.marker_label or (f"{at}." if block.list.marker == "decimal" else "")
                    for inner in self.blocks(item.blocks):
                        if label and isinstance(inner, Text | Heading):
                            inner.text, label = f"{label} {inner.text}", ""
                        yield inner
            elif block.table is not None:
                yield from grid_blocks((next(self._numbers), cells) for cells in self._rows(block.table))
            elif block.text:
                yield Code(next(self._numbers), block.text)
            else:
                yield from self.blocks(block.blocks or ())

    def _rows(self, table: anydoc.Table) -> Iterator[list[str]]:
        """A cell that is merged downwards is in each of its rows."""
        reader, cells = AnydocReader(count(), italic_is_hidden=self._italic_is_hidden), list[str]()
        for row in table.grid:
            above, cells = cells, []
            for at, slot in enumerate(row):
                spend(1)
                if slot.origin_col == at:
                    count_copy(len(text := "".join(above[at : at + 1])))
                else:
                    inner = reader.blocks(cell.blocks if (cell := slot.cell) else ())
                    text = clean(" ".join(block.text for block in inner if hasattr(block, "text")))
                cells.append(text)
            yield cells

    def _text(self, inlines: Iterable[anydoc.Inline] | None) -> str:
        return marked(self._runs(inlines)).replace("\n", " ")

    def _runs(self, inlines: Iterable[anydoc.Inline] | None) -> Iterator[tuple[str, Look]]:
        for each in inlines or ():
            if text := " " if each.kind == "line_break" else each.text:
                style = each.style
                yield text, Look(style.strike, style.italic and self._italic_is_hidden) if style else PLAIN
            else:
                yield from self._runs(each.content)
