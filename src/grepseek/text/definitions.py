"""What a definition is, in the common programming languages. Outlines and the ranking both go by this.

A definition is known by its first line alone, since a passage is too little of a file to parse.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple


class DefinitionKind(IntEnum):
    """The most telling comes first."""

    BODY = 0
    """A function, a type or a macro."""
    VALUE = 1
    """A constant or a variable outside any function."""
    DECLARATION = 2
    """It stands for a body that is elsewhere, or adds to one: a prototype, or Rust's `impl`."""


class Definition(NamedTuple):
    name: str
    kind: DefinitionKind
    indent: int
    """In spaces, of which a tab is four."""
    line: int
    """How many lines of the text come before it."""


_BODY, _VALUE, _DECLARATION = DefinitionKind
_BY_WHAT_FOLLOWS = None
"""The kind of a function that no keyword marks. Its form ends at the bracket before its parameters."""
_Forms = tuple[tuple[DefinitionKind | None, str], ...]

# Each form matches from the start of a line, and END is that line's end. Both Python and the kernel read
# them, so they have no look-around. A space stands for a tab too, and so is never inside square brackets.
_WORD = "[A-Za-z_$][A-Za-z0-9_$]*"
_MODIFIERS = (
    " *(?:(?:export|default|declare|public|private|protected|internal|static|abstract|final|sealed|open"
    "|override|async|unsafe|const|inline|local|data|case|suspend|partial|readonly|synchronized"
    r"|extern(?: [!-~]+)?|pub(?:\(.*?\))?) )*"
)
_TYPE_BODY = r"(?: *[({<:=\[]| *END| (?:extends|implements|permits|where|final)\b)"
_TYPES = (
    _BODY,
    f"{_MODIFIERS}(?:class|struct|enum|enum class|union|trait|@?interface|object|record|protocol|message"
    f"|module|type) +NAME{_TYPE_BODY}",
)
_FUNCTIONS = _BODY, rf"{_MODIFIERS}(?:defp?|fn|fun|func|function|sub|proc)(?: +| *\* *)(?:{_WORD}[.:])?NAME"
# A type comes before the name, as in `static const char *name(` and `public List<T> name(`.
_TYPED = r"[A-Za-z_@](?:[A-Za-z0-9_$:<>,.?*&@\[\]]| )*"

_PYTHON: _Forms = (
    (_BODY, r" *(?:async +)?(?:cp?)?def +NAME *[(\[]"),
    (_BODY, r" *(?:cdef +)?class +NAME *[(:\[]"),
    (_VALUE, "(?:type +)?NAME *(?::.*)?= "),
)
_RUST: _Forms = (
    (_BODY, f"{_MODIFIERS}(?:fn|struct|enum|union|trait|type|macro_rules!) +NAME"),
    (_VALUE, f"{_MODIFIERS}(?:const|static)(?: mut)? +NAME *:"),
    (_DECLARATION, f"{_MODIFIERS}mod +NAME"),
    (_DECLARATION, f"{_MODIFIERS}impl(?:<.*>)? .* for +&?(?:{_WORD}::)*NAME"),
    (_DECLARATION, f"{_MODIFIERS}impl(?:<.*?>)? +(?:{_WORD}::)*NAME"),
)
_GO: _Forms = (
    (_BODY, r"func +(?:\([^()]*\) *)?NAME[(\[]"),
    (_BODY, " *type +NAME"),
    (_BODY, r" NAME +(?:struct|interface) *\{"),
    (_VALUE, "(?:var|const) +NAME"),
    (_VALUE, f" NAME +(?:{_WORD} +)?= "),
)
_A_FUNCTION = rf"(?:async *)?(?:function\b|class\b|(?:<.*>)?\(.*\).*=>|{_WORD} *=>|\(END)"
_JAVASCRIPT: _Forms = (
    _TYPES,
    (_BODY, rf"{_MODIFIERS}function(?: +| *\* *)NAME"),
    (_BODY, f"{_MODIFIERS}(?:(?:const|let|var) +|(?:{_WORD}\\.)+)?NAME *(?::.*)?= *{_A_FUNCTION}"),
    (_BODY, r" *NAME *: *(?:async +)?function\b"),
    (_BY_WHAT_FOLLOWS, rf"{_MODIFIERS}(?:[gs]et +|\* *|#)?NAME *(?:<.*>)?\("),
    (_VALUE, "(?:export +)?(?:declare +)?(?:const|let|var) +NAME *(?::.*)?="),
)
_JAVA: _Forms = (
    _TYPES,
    (_BY_WHAT_FOLLOWS, rf" *(?:<.*> +)?{_TYPED} NAME *(?:<.*>)?\("),
    (_VALUE, f" *(?:{_WORD} )*(?:static|const) {_TYPED} NAME *[=;]"),
)
_C: _Forms = (
    (
        _BODY,
        r" *(?:typedef +|template *<.*> *)?(?:class|struct|enum(?: class)?|union) +(?:[A-Z_]+ +)?NAME"
        r"(?: *\{| *END| *: | final\b)",
    ),
    (_BODY, " *# *define +NAME"),
    (_BODY, r" *typedef .*\( *(?:[A-Z_]+ *)?\* *NAME *\) *\("),
    (_BODY, r"(?: *typedef .*(?: |\*)|\} *)NAME *;"),
    (_BODY, " *using +NAME *="),
    (_BY_WHAT_FOLLOWS, rf" *{_TYPED}(?: |[*&]|::)NAME *\("),
    # Some styles give the type a line of its own.
    (_BY_WHAT_FOLLOWS, r"NAME *\("),
    (_VALUE, rf"{_TYPED}(?: |\*)NAME *(?:\[.*\] *)?= "),
)
_OTHERS: _Forms = (_TYPES, _FUNCTIONS, (_BODY, r"NAME *\(\) *\{"))

_LANGUAGES = {
    suffix: forms
    for suffixes, forms in (
        ("py pyi pyx", _PYTHON),
        ("rs", _RUST),
        ("go", _GO),
        ("js mjs cjs jsx ts tsx vue svelte", _JAVASCRIPT),
        ("java cs dart", _JAVA),
        ("c h cc cpp cxx hpp hh cu m mm", _C),
        ("kt kts scala groovy gradle swift zig rb php pl pm lua jl ex exs nim sol fs v sv", _OTHERS),
        ("sh bash zsh fish ps1 awk graphql proto", _OTHERS),
    )
    for suffix in suffixes.split()
}
SOURCE_SUFFIXES = tuple(_LANGUAGES)
"""Of the files that have definitions, without their dots."""

_NOT_NAMES = frozenset("if for while switch catch return function sizeof synchronized try with".split())
_STATEMENT = re.compile(r"\s*(?:return|else|throw|new|assert|await|yield|delete|goto)\s|[^=]*=\s*require\(")
_CALL = re.compile(rf"\s*(?:{_WORD}(?:::|\.))*{_WORD}\s*\(|[^(]*\snew\s")
_BODY_FOLLOWS = re.compile(
    r"[^;,)\n]*(?:\bthrows\b[^;]*)?\{|[^;,)\n]*\n\s*(?:\{|throws\b[^;]*\{|: )|: [^;\n]*\{"
)
_LONGEST_LINE = 300
"""Only so much of a line is read. Generated code has far longer ones, on which some forms would be slow."""
_MOST_LINES_OF_PARAMETERS = 24


def definitions_in(file: str, text: str, names: Collection[str] | None = None) -> Iterator[Definition]:
    """Those in some lines of a file, in order: all of them, or those of `names`."""
    forms = _compiled(_LANGUAGES.get(file.rpartition(".")[2].lower(), ()))
    written = [line[:_LONGEST_LINE].rstrip() for line in text.split("\n")] if forms else []
    for at, whole in enumerate(written):
        if (names is not None and not any(name in whole for name in names)) or _STATEMENT.match(whole):
            continue
        line = whole.replace("\t", " ")
        for kind, form in forms:
            if (found := form.match(line)) and (name := found["name"]) not in _NOT_NAMES:
                if kind is None:
                    kind = _kind_of_function(written[at : at + _MOST_LINES_OF_PARAMETERS], found.end())
                if kind is not None and (names is None or name in names):
                    spaced = whole.expandtabs(4)
                    yield Definition(name, kind, len(spaced) - len(spaced.lstrip()), at)
                break


def definition_regex(names: Collection[str]) -> str:
    """For the kernel. It matches the corpus line of every passage that defines a name, and of some others."""
    languages = []
    for forms in dict.fromkeys(_LANGUAGES.values()):
        either = "|".join(form for _, form in forms).replace(" ", r"(?: |\\t)").replace("END", r'(?:\\n|")')
        suffixes = "|".join(suffix for suffix, own in _LANGUAGES.items() if own is forms)
        languages.append(rf'(?:{either}).*file": ".*\.(?:{suffixes})"')
    return rf"\\n(?:{'|'.join(languages)})".replace("NAME", f"(?:{'|'.join(map(re.escape, names))})")


@cache
def _compiled(forms: _Forms) -> list[tuple[DefinitionKind | None, re.Pattern[str]]]:
    name = r"(?P<name>(?:[^\W\d]|\$)[\w$]*)(?![\w$])"
    return [(kind, re.compile(form.replace("END", "$").replace("NAME", name))) for kind, form in forms]


def _kind_of_function(lines: Sequence[str], parameters: int) -> DefinitionKind | None:
    """What follows the parameters, which start at that index, tells a body from a prototype or a call."""
    text, depth, is_typed = "\n".join(lines), 1, not _CALL.match(lines[0])
    for bracket in re.compile("[()]").finditer(text, parameters):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            if _BODY_FOLLOWS.match(text, bracket.end()):
                return _BODY
            return _DECLARATION if is_typed and re.match(r"[\w\s,=]*;", text[bracket.end() :]) else None
    # The passage ends among the parameters.
    return _DECLARATION if is_typed else None
