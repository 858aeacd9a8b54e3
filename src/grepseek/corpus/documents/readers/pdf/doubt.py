"""Whether a page's own text says what the page shows, and what to keep of it once OCR has read the page."""

import re
import unicodedata
from collections.abc import Sequence

from grepseek.corpus.documents.readers.pdf.page import Fault, PdfLine, Seen

# What glyphs come out as when their font does not say which characters they are.
_UNMAPPED = re.compile(r"[\x00-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
_LATIN_WORD = re.compile(r"[a-z]{3,}")
_SIGN = re.compile(r"[!-/:-@]")
_ACCENTED = re.compile(r"[À-ÿ]")
_SPACED_OUT = re.compile(r"(?<!\S)(?:[A-Za-zÀ-ӿ]\s){4,}")
_FEWEST_LETTERS, _SAMPLE = 30, 1000
_LEAST_COMMON_SHARE = 0.42
"""Of eight letters that make up more than half of any language in Latin script, and a third of a cipher."""


def is_garbled(text: str) -> bool:
    """A page that is doubted in vain keeps its text, once OCR has agreed with it."""
    text = text[:_SAMPLE]
    if len(_UNMAPPED.findall(text)) > len(text) / 5 or text.count("(cid:") > _FEWEST_LETTERS / 3:
        return True
    # The glyphs of a font may be numbered from the exclamation mark on.
    if len(set(signs := _SIGN.findall(text))) > 10 and len(signs) > max(_FEWEST_LETTERS, 0.45 * len(text)):
        return True
    # Other scripts come out as accented letters.
    if len(_ACCENTED.findall(text)) > max(_FEWEST_LETTERS, 0.4 * len(text)):
        return True
    letters = "".join(set(_LATIN_WORD.findall(unicodedata.normalize("NFKD", text).lower())))
    is_latin = len(letters) >= _FEWEST_LETTERS and len(text.encode(errors="ignore")) < 1.3 * len(text)
    return is_latin and sum(map(letters.count, "aeinorst")) < _LEAST_COMMON_SHARE * len(letters)


def is_spaced_out(text: str) -> bool:
    text = text[:_SAMPLE]
    return sum(map(len, _SPACED_OUT.findall(text))) > max(_FEWEST_LETTERS, len(text) / 3)


def with_recognised(own: list[PdfLine], seen: Seen | None, fault: Fault) -> tuple[list[PdfLine], bool]:
    """The lines to read, and whether any is by OCR. A page's own are exact, where they are right at all."""
    own_runs, legible = _runs(own), seen.lines if seen and seen.is_legible else []
    # Even a poor reading has many of the letters of a text that is right.
    is_wrong = fault == Fault.GARBLED and 3 * len(own_runs & _runs(seen.lines if seen else [])) <= len(
        own_runs
    )
    if is_wrong or (fault == Fault.SPACED_OUT and legible):
        return legible, bool(legible)
    new = [line for line in legible if 2 * len((runs := _runs([line])) & own_runs) <= len(runs)]
    return ([*own, *new], True) if new else (own, False)


def _runs(lines: Sequence[PdfLine]) -> set[str]:
    """Of four letters or digits. Unlike words, most of them outlast a slip of OCR."""
    texts = [re.sub(r"\W", "", line.text).lower() for line in lines]
    return {text[at : at + 4] for text in texts for at in range(max(1, len(text) - 3))}
