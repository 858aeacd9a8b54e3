"""LaTeX as it would be printed, with the lines of its source. Other files that it inputs are not followed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from grepseek.base import open_text
from grepseek.corpus.documents.document import (
    LINE,
    PARAGRAPH,
    Block,
    Code,
    Document,
    Heading,
    Table,
    Text,
    Unreadable,
    clean,
)
from grepseek.corpus.documents.readers.allowance import count_copy, spend
from grepseek.corpus.documents.readers.latex import macros
from grepseek.corpus.documents.readers.markup import STRUCK, grid_blocks, inline_mark, joined

_TOKEN = re.compile(
    r"(?=[\\%\n{}$&~^_])(?:"
    r"\\begin\{(?P<kind>[vV]erbatim\*?|lstlisting|minted|comment)\}(?P<code>(?s:.*?))(?:\\end\{(?P=kind)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<bar>[^\w\s{\[])(?P<verbatim>.{0,500}?)(?P=bar)"
    r"|\\(?:url|path)\{(?P<address>[^{}\n]*)\}|\\href\{[^{}\n]*\}"
    r"|\\(?P<macro>[A-Za-z]+|(?s:.))(?:(?<=[A-Za-z\\])\*)?"
    r"|%.*(?:\n[ \t]*+(?!\n))?|\n(?:[ \t]*\n)*|\$\$?|[{}&~^_])"
)
_GAP = re.compile(r"[ \t]*(?:(?:%.*)?\n[ \t]*)?")
_OPTION = re.compile(r"[ \t]*\[((?:[^\[\]{}]|\{[^{}]{0,500}\}){0,500})\]")
_LENGTH = re.compile(r"\[[-\d. ]+[a-z]{2}\]")
_TRIM = re.compile(r"\([lr]*\)")
_PARAMETERS, _PARAMETER = re.compile(r"(?:#\d)*"), re.compile(r"#([1-9])")
# A long run of letters and dashes may be a token, which must stay whole to be taken out.
_LIGATURE = re.compile(r"(?<![\w-])[\w-]{40,}|``|''|(?<!-)---(?!-)|(?<=[\w)])--(?!-)|(?<!-)--(?=\s)")
_LIGATURES = {"``": "“", "''": "”", "--": "\u2013", "---": "\u2014"}
_CONDITION = re.compile(r"%.*|\\(?:(?!iff\b|ifthenelse|iftoggle|ifbool)(if[A-Za-z]*|(?:fi|else)\b)|.)")
_LET = re.compile(r"\\let *\\[\w@]+[ =]*\\iffalse$")
_UNIT = re.compile(r"\\([A-Za-z]+) *")
_ONE_TERM = re.compile(r"-?[\w.]*")
_BEFORE_A_FIGURE = re.compile(r"(?:\{\}|\\[, ]|[ ~])*+\.?\d")
_BEFORE_NO_TEXT = re.compile(r"(?:\{\})?+\s*+(?![\w{\[])")
_MOST_COLUMNS = 100


def read_latex(document: Document) -> Iterator[Block]:
    with open_text(document.path, document.encoding) as file:
        return _blocks(document, file.read())


def read_bibtex(document: Document) -> Iterator[Block]:
    with open_text(document.path, document.encoding) as file:
        text = re.sub(r"(@\w+)\{", r"\1 ", file.read())
    # An entry has no comments, and its addresses are not escaped.
    return _blocks(document, re.sub(r"(?<!\\)%", r"\\%", text).replace("/~", r"/\textasciitilde{}"))


def _blocks(document: Document, source: str) -> Iterator[Block]:
    reader = _LatexReader(source)
    try:
        reader.read(0, len(source))
    except RecursionError:
        raise Unreadable("its braces or its macros are nested too deeply") from None
    reader.finish()
    document.title = reader.title
    return iter(reader.blocks)


@dataclass(slots=True)
class _Definition:
    body: str
    arguments: int
    default: str | None
    """Of the first argument, if that is optional."""


@dataclass(slots=True)
class _Grid:
    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    width: int = 1
    height: int = 1
    """Both are of the cell that is being read."""
    from_above: dict[tuple[int, int], str] = field(default_factory=dict)
    inner_tables: int = 0

    def end_cell(self, text: str) -> None:
        row, column = len(self.rows), len(self.cells)
        self.from_above.update({(row + below, column): text for below in range(1, self.height)})
        count_copy(len(text) * (self.height - 1))
        self.cells += [text or self.from_above.pop((row, column), ""), *[""] * (self.width - 1)]
        self.width = self.height = 1


class _LatexReader:
    def __init__(self, source: str) -> None:
        self.title = ""
        self.blocks: list[Block] = []
        self._source = source
        self._definitions: dict[str, _Definition] = {}
        self._closers = _closers(source)
        self._at = self._counted = 0
        self._line = 1
        self._number = 0
        """The line of the first text among the parts."""
        self._parts: list[str] = []
        self._after = PARAGRAPH
        self._is_inline = self._is_math = False
        self._grid: _Grid | None = None
        self._float_start, self._captions = 0, list[str]()

    def read(self, start: int, end: int) -> None:
        self._at = start
        while token := _TOKEN.search(self._source, self._at, end):
            self._add_prose(self._source[self._at : token.start()])
            self._at = token.end()
            self._take_token(token)
        self._add_prose(self._source[self._at : end])

    def finish(self) -> None:
        self._end_table()
        self._end_text(PARAGRAPH)

    def _take_token(self, token: re.Match[str]) -> None:
        first, kind = token[0][0], token.lastgroup
        if kind == "macro":
            self._macro(token[kind])
        elif kind == "code":
            if token["kind"] != "comment":
                self._add_code(token.start(kind), token[kind])
        elif kind:
            self._add(token[kind])
        elif first == "\n":
            self._is_math = self._is_math and len(token[0]) == 1
            self._end_text(LINE if len(token[0]) == 1 else PARAGRAPH)
        elif first == "$":
            self._is_math = not self._is_math
        elif first == "&" and (grid := self._own_grid()):
            grid.end_cell(clean(self._take()))
        elif first in "^_" and self._source.startswith("{", self._at):
            self._add(first + _bracketed(self._text()))
        elif first == "~" or (first == "&" and self._is_math):
            self._add(" ")
        elif first in "&^_":
            self._add(first)

    def _macro(self, name: str) -> None:
        if name in self._definitions:
            self._expand(name)
        elif name in ("begin", "end"):
            self._environment(self._raw(), opens=name == "begin")
        elif name in ("\\", "tabularnewline", "par", "item"):
            self._break(name)
        elif name in ("(", ")", "[", "]"):
            self._is_math = name in "(["
        elif name == "iffalse":
            self._skip_false_branch()
        elif name in macros.QUANTITIES:
            self._quantity(macros.QUANTITIES[name])
        elif name in macros.ACCENTS:
            letter = self._text().replace("\u0131", "i").replace("\u0237", "j")
            if self._source.endswith(("\\i", "\\j"), 0, self._at):
                self._skip_gap()
            self._add(letter[0] + macros.ACCENTS[name] + letter[1:] if letter else name[: not name.isalpha()])
        elif name in macros.SETTINGS:
            if name == "cmidrule" and (trim := _TRIM.match(self._source, self._at)):
                self._at = trim.end()
            self._skip(macros.SETTINGS[name])
            self._add(" " if name.endswith("space") else "")
        elif name in macros.DEFINITIONS:
            self._define()
        elif name in macros.REFERENCES:
            notes = [self._expanded(self._option() or "") for _ in range(2)]
            self._add(f"[{', '.join(filter(None, [self._raw(), *notes]))}]")
        elif (symbol := macros.SYMBOLS.get(name)) is not None:
            self._add(f"{symbol} " if self._is_math and symbol.isascii() and symbol.isalpha() else symbol)
            # As in Stra\ss e, where the space only ends the macro's name.
            if (len(symbol) == 1 and symbol.isalpha() and not self._is_math) or name == "textminus":
                self._skip_gap()
        elif not self._structure(name):
            self._unknown(name)

    def _structure(self, name: str) -> bool:
        """Returns whether it is one of the macros that arrange their arguments."""
        if name in macros.LEVELS or name in ("title", "caption"):
            self._option()
            self._heading(name)
        elif name in ("frac", "dfrac", "tfrac", "nicefrac"):
            self._add(" " if self._parts and self._parts[-1][-1:].isdigit() else "")
            self._add(f"{_bracketed(self._text())}/{_bracketed(self._text())}")
        elif name == "sqrt":
            self._add(f"{self._option() or ''}√{_bracketed(self._text())}")
        elif name in ("footnote", "thanks"):
            self._option()
            self._add(f" ({self._text().strip()})")
        elif name in ("sout", "st", "xout", "deleted", "replaced"):
            self._option()
            self._add(f"{self._text()} " if name == "replaced" else "")
            self._add(f"{STRUCK}{self._text()}{STRUCK}")
        elif name == "textsuperscript":
            self._add(joined([inline_mark("sup", self._parts), self._text()]))
        elif name == "ding":
            self._add(macros.DINGBATS.get(number := self._raw().strip(), f"\\ding({number})"))
        elif name == "texorpdfstring":
            self._add(self._text())
            self._raw()
        elif name in ("multicolumn", "multirow"):
            self._option()
            span = max(1, min(int(count), _MOST_COLUMNS)) if (count := self._raw().strip()).isdecimal() else 1
            self._skip(1)
            if self._grid and not self._grid.inner_tables:
                setattr(self._grid, "width" if name == "multicolumn" else "height", span)
            self._add(self._text())
        else:
            return False
        return True

    def _skip_false_branch(self) -> None:
        """It is a comment by other means."""
        if _LET.search(self._source, max(0, self._at - 100), self._at):
            return
        depth = 0
        for found in _CONDITION.finditer(self._source, self._at):
            spend(1)
            if found[1] in ("fi", "else") and not depth:
                self._at = found.end()
                return
            depth += (found[1] or "").startswith("if") - (found[1] == "fi")

    def _quantity(self, numbers: int) -> None:
        """Of the package siunitx, whose last argument is a unit."""

        def symbol(unit: re.Match[str]) -> str:
            is_known = unit[1] in self._definitions or unit[1] in macros.SYMBOLS or unit[1].startswith("text")
            return macros.UNITS.get(unit[1], unit[0] if is_known else unit[1])

        self._option()
        value = " to ".join([self._text() for _ in range(numbers) if self._at in self._closers])
        before = self._expanded(self._option() or "")
        unit = self._expanded(_UNIT.sub(symbol, self._raw())) if self._at in self._closers else ""
        self._add(f"{before}{value} {unit}".strip())

    def _unknown(self, name: str) -> None:
        """Its arguments are kept. In mathematics so is its name, unless that only picks a typeface."""
        is_typeface = name.startswith(macros.TYPEFACES)
        is_shown = self._is_math and not is_typeface
        if not (is_typeface or is_shown) and self._at in self._closers and self._parts:
            self._add(" " if self._parts[-1][-1].isalnum() or self._parts[-1][-1] in ".)" else "")
        self._add(f"\\{name}" if is_shown else f"\\{name} " if self._may_be_a_sign(name) else "")
        if self._source.endswith("{", 0, self._at - len(name) - 1):
            self._skip_gap()
        self._read_arguments(is_shown=is_shown)

    def _may_be_a_sign(self, name: str) -> bool:
        """Whether it is before a figure or alone in a cell, where it would be missed."""
        if name in macros.DECLARATIONS or name.startswith("if") or not name.isalpha():
            return False
        is_first_in_cell = self._grid and all(map(str.isspace, reversed(self._parts)))
        is_alone = is_first_in_cell and _BEFORE_NO_TEXT.match(self._source, self._at)
        return bool(is_alone or _BEFORE_A_FIGURE.match(self._source, self._at))

    def _read_arguments(self, *, is_shown: bool = False) -> None:
        if option := self._option():
            self._add(f"[{self._expanded(option)}] ")
        while (end := self._closers.get(self._at)) is not None:
            if is_shown or self._grid:
                self._add(f"({self._text()})" if is_shown else self._text())
            else:
                self.read(self._at + 1, end)
            self._at = end + 1
            self._add(" " if self._at in self._closers and not is_shown else "")

    def _heading(self, name: str) -> None:
        number, text = self._line_at(self._at), clean(self._text())
        if name in macros.LEVELS and not (self._is_inline or self._grid):
            self._end_text(PARAGRAPH)
            self.blocks.append(Heading(number, text, macros.LEVELS[name]))
            return
        if name == "title":
            self.title = self.title or text
        elif name == "caption":
            self._captions.append(text)
        self._end_text(PARAGRAPH)
        self._number = self._number or number
        self._add(text)
        self._end_text(PARAGRAPH)

    def _break(self, name: str) -> None:
        if length := _LENGTH.match(self._source, self._at):
            self._at = length.end()
        if name in ("\\", "tabularnewline") and (grid := self._own_grid()):
            self._end_row(grid)
            return
        self._end_text(PARAGRAPH if name == "par" else LINE)
        if name == "item":
            self._add(f"{self._expanded(self._option() or '•')} ")

    def _environment(self, starred: str, *, opens: bool) -> None:
        name, settings = starred.rstrip("*"), macros.ENVIRONMENT_SETTINGS
        if name == "document" and not (opens or self._is_inline):
            # What follows is not printed, unless it is another document.
            another = self._source.find("\\begin{document}", self._at)
            self._at = another if another >= 0 else len(self._source)
        if opens and name in settings:
            self._skip(settings.get(starred, settings[name]))
        if name in macros.MATHEMATICS:
            self._is_math = opens
        if name not in macros.TABLES:
            self._end_text(LINE)
        elif self._grid and (opens or self._grid.inner_tables):
            self._grid.inner_tables += 1 if opens else -1
        elif opens and not self._is_inline:
            self._end_text(PARAGRAPH)
            self._grid = _Grid()
        elif not self._is_inline:
            self._end_table()
        if name == "frame" and opens and self._at in self._closers:
            self._heading("frametitle")
        elif name == "table" and opens:
            self._float_start, self._captions = len(self.blocks), []
        elif name == "table":
            # A caption may be below its table, and would then be taken for the next one's.
            for block in self.blocks[self._float_start :]:
                if isinstance(block, Table):
                    block.caption = self._captions[0] if len(self._captions) == 1 else ""
            self._float_start = len(self.blocks)
        elif opens and name not in settings and not self._is_math:
            self._read_arguments()

    def _own_grid(self) -> _Grid | None:
        """The table whose cells end here, as they do not in a formula, an argument or a table within it."""
        is_inner = self._is_inline or self._is_math or (self._grid and self._grid.inner_tables)
        return None if is_inner else self._grid

    def _end_row(self, grid: _Grid) -> None:
        grid.end_cell(clean(self._take()))
        spend(len(grid.cells))
        grid.rows.append((self._number or self._line, grid.cells))
        grid.cells, self._number = [], 0

    def _end_table(self) -> None:
        if grid := self._grid:
            self._end_row(grid)
            self.blocks += grid_blocks(grid.rows)
        self._grid = None

    def _define(self) -> None:
        name = self._raw().strip().removeprefix("\\")
        parameters = _PARAMETERS.match(self._source, self._at)
        assert parameters is not None
        self._at = parameters.end()
        count, default, body = self._option() or "", self._option(), self._raw()
        # A heading that is only restyled is still a heading.
        if name not in macros.LEVELS and name not in ("title", "caption", "item", "begin", "end"):
            arguments = int(count) if len(count) == 1 and count.isdecimal() else len(parameters[0]) // 2
            self._definitions[name] = _Definition(body, arguments, default)

    def _expand(self, name: str) -> None:
        definition = self._definitions[name]
        given = [] if definition.default is None else [self._option() or definition.default]
        given += [self._raw() for _ in range(definition.arguments - len(given))]
        count_copy(len(definition.body) + definition.body.count("#") * max(map(len, given), default=0))
        body = _PARAMETER.sub(
            lambda found: "".join(given[int(found[1]) - 1 : int(found[1])]), definition.body
        )
        # It is unknown within itself, since only TeX could tell when such a macro stops.
        del self._definitions[name]
        self._read_inserted(body)
        self._definitions[name] = definition

    def _read_inserted(self, source: str) -> None:
        """As if it stood here, on this line."""
        spend(5 + len(source) // 20)
        self._line_at(self._at)
        outer = self._source, self._closers, self._at, self._counted
        self._source, self._closers, self._counted = source, _closers(source), len(source) + 1
        self.read(0, len(source))
        self._source, self._closers, self._at, self._counted = outer

    def _expanded(self, source: str) -> str:
        """On one line."""
        if not _TOKEN.search(source) and "--" not in source:
            return source
        outer = self._parts, self._is_inline, self._is_math
        self._parts, self._is_inline = [], True
        self._read_inserted(source)
        text = self._take()
        self._parts, self._is_inline, self._is_math = outer
        return text

    def _skip_gap(self) -> None:
        if gap := _GAP.match(self._source, self._at):
            self._at = gap.end()

    def _skip(self, arguments: int) -> None:
        self._option()
        for _ in range(arguments):
            self._argument()
            self._option()

    def _option(self) -> str | None:
        if not (found := _OPTION.match(self._source, self._at)):
            return None
        self._at = found.end()
        return found[1]

    def _argument(self) -> tuple[int, int]:
        """Moves past a group in braces, a macro or one character, and gives its start and its end."""
        self._skip_gap()
        start = self._at
        if (end := self._closers.get(start)) is not None:
            self._at = end + 1
            return start + 1, end
        token = _TOKEN.match(self._source, start)
        self._at = start + 1 if not token else token.end() if token["macro"] else start
        return start, self._at

    def _raw(self) -> str:
        return self._source[slice(*self._argument())]

    def _text(self) -> str:
        """The next argument, on one line."""
        return self._expanded(self._raw())

    def _add_prose(self, text: str) -> None:
        if not self._is_math and ("--" in text or "``" in text or "''" in text):
            text = _LIGATURE.sub(lambda found: _LIGATURES.get(found[0], found[0]), text)
        self._add(text)

    def _add(self, text: str) -> None:
        if text:
            if not (self._number or self._is_inline or text.isspace()):
                self._number = self._line_at(self._at)
            self._parts.append(text)

    def _add_code(self, start: int, code: str) -> None:
        if self._is_inline or self._grid:
            self._add(clean(code))
        else:
            self._end_text(PARAGRAPH)
            self.blocks.append(Code(self._line_at(start) + code.startswith("\n"), code.strip("\n")))

    def _end_text(self, next_break: str) -> None:
        if self._is_inline or self._grid:
            self._parts.append(" ")
            return
        if text := self._take().strip():
            self.blocks.append(Text(self._number, text, self._after))
            self._after = LINE
        self._number, self._after = 0, max(self._after, next_break)

    def _take(self) -> str:
        text = "".join(self._parts)
        self._parts.clear()
        return text

    def _line_at(self, offset: int) -> int:
        if offset > self._counted:
            self._line += self._source.count("\n", self._counted, offset)
            self._counted = offset
        return self._line


def _closers(source: str) -> dict[int, int]:
    """Where each brace that opens is closed."""
    closers, opened = {}, []
    for token in _TOKEN.finditer(source):
        if token[0] == "{":
            opened.append(token.start())
        elif token[0] == "}" and opened:
            closers[opened.pop()] = token.start()
    return closers


def _bracketed(term: str) -> str:
    return term.strip() if _ONE_TERM.fullmatch(term.strip()) else f"({term})"
