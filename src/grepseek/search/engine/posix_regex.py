"""GNU grep's patterns, in the C locale, rewritten in ripgrep's syntax.

Only what has one clear meaning is translated. For the rest, grep itself must run.
"""

import os
import re
import string

_CLASSES = "alpha|digit|alnum|upper|lower|space|blank|punct|print|graph|cntrl|xdigit"
_BRACKET_ITEM = re.compile(
    rf"\[:(?:{_CLASSES}):\]|(?P<low>[^\[-])-(?P<high>[^\[\]-])|(?P<one>[^\[]|\[(?![:.=]))", re.S
)
_INTERVAL = re.compile(r"([0-9]{1,3})?(,([0-9]{1,3})?)?")
_ESCAPES = {"w": r"\w", "W": r"\W", "s": r"\s", "S": r"\S"}
_BOUNDARIES = {"b": r"\b", "<": r"\b{start}", ">": r"\b{end}"}


class Untranslatable(Exception):
    """The pattern has a construct that is left to grep."""


def translate_fixed(pattern: str) -> str:
    return "".join(map(_literal, _as_bytes(pattern)))


def translate(pattern: str, *, extended: bool, ignore_case: bool) -> str:
    text, out = _as_bytes(pattern), []
    at, depth = 0, 0
    previous = "start"  # of a branch; or an "atom", which can be repeated; or something "other"
    while at < len(text):
        escaped = text[at] == "\\"
        character = text[at + escaped : at + escaped + 1]
        at += 1 + escaped
        # Basic syntax writes these with a backslash, and extended syntax without.
        operator = character if character and character in "(){|+?" and escaped != extended else None
        piece, kind = _literal(character), "atom"
        if operator in ("+", "?", "{") or (character == "*" and not escaped):
            if previous != "atom":
                raise Untranslatable
            piece, at = _interval(text, at, extended) if operator == "{" else (character, at)
            kind = "other"
        elif operator == "(":
            piece, kind, depth = "(?:", "start", depth + 1
        elif operator is not None:
            depth -= operator == ")"
            if previous == "start" or depth < 0:
                raise Untranslatable
            piece, kind = operator, "start" if operator == "|" else "atom"
        elif escaped and character in _ESCAPES:
            piece = _ESCAPES[character]
        elif escaped and character in _BOUNDARIES:
            piece, kind = _BOUNDARIES[character], "other"
        elif escaped:
            # Back-references, and stray backslashes, which some versions warn about.
            if not character or character not in ".*[]^$\\" + "(){}|+?" * extended:
                raise Untranslatable
        elif character == "[":
            piece, at = _bracket(text, at, ignore_case)
        elif character == ".":
            piece = "."
        elif character in "^$":
            ends_branch = at == len(text) or text.startswith(("|", ")") if extended else ("\\|", "\\)"), at)
            if not (previous == "start" if character == "^" else ends_branch):
                raise Untranslatable
            piece, kind = character, "other"
        out.append(piece)
        previous = kind
    if depth or (text and previous == "start"):
        raise Untranslatable
    return "".join(out)


def _as_bytes(pattern: str) -> str:
    """One character for each byte, as the C locale sees it."""
    return os.fsencode(pattern).decode("latin-1")


def _literal(character: str) -> str:
    plain = character in string.ascii_letters + string.digits + " "
    return character if plain else f"\\x{ord(character):02X}"


def _interval(text: str, at: int, extended: bool) -> tuple[str, int]:
    closer = "}" if extended else "\\}"
    bounds = _INTERVAL.match(text, at)
    if not bounds or not (bounds[1] or bounds[3]) or not text.startswith(closer, bounds.end()):
        raise Untranslatable
    return f"{{{bounds[1] or 0}{bounds[2] or ''}}}", bounds.end() + len(closer)


def _bracket(text: str, at: int, ignore_case: bool) -> tuple[str, int]:
    out = "[^" if text.startswith("^", at) else "["
    first = at = at + len(out) - 1
    if text.startswith(":", first):  # grep rejects [:alpha:] without its outer brackets
        raise Untranslatable
    while at == first or not text.startswith("]", at):
        item = _BRACKET_ITEM.match(text, at)
        if item is None or (item["one"] == "-" and at != first and not text.startswith("-]", at)):
            raise Untranslatable
        if item["low"]:
            kinds = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
            if ignore_case and not any(item["low"] in kind and item["high"] in kind for kind in kinds):
                raise Untranslatable
            out += f"{_literal(item['low'])}-{_literal(item['high'])}"
        else:
            out += _literal(item["one"]) if item["one"] else item[0]
        at = item.end()
    return out + "]", at + 1
