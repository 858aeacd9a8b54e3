"""Word's equations, written on one line as a person would type them: x=(-b±√(b^2-4ac))/(2a)."""

from grepseek.corpus.documents.readers.allowance import count_copy
from grepseek.corpus.documents.readers.archive import Element, attribute, local_name

_BEFORE = {"sub": "_", "sup": "^", "den": "/", "lim": "_", "deg": "", "num": ""}


def equation_text(element: Element) -> str:
    name = local_name(element)
    if name == "t":
        return str(element.text or "")
    parts = [equation_text(child) for child in element if not local_name(child).endswith("Pr")]
    text = "".join(parts)
    match name:
        case "d":
            separator = _setting(element, "sepChr", "|")
            count_copy(len(separator) * len(parts))
            inner = separator.join(parts)
            return _setting(element, "begChr", "(") + inner + _setting(element, "endChr", ")")
        case "nary":
            return f"{_setting(element, 'chr', '∫')}{''.join(parts[:-1])} {''.join(parts[-1:])}"
        case "rad":
            degree = "".join(parts[:-1])
            return (f"root{degree} " if degree else "√") + _grouped("".join(parts[-1:]))
        case "acc":
            return text + _setting(element, "chr", "\u0302")
        case "func" | "mr" | "oMathPara":
            return " ".join(parts)
        case "m" | "eqArr":
            return "; ".join(parts)
    return _BEFORE[name] + _grouped(text) if text and name in _BEFORE else text


def _setting(element: Element, name: str, default: str) -> str:
    found = element.find(f"{{*}}{local_name(element)}Pr/{{*}}{name}")
    return default if found is None else attribute(found, "val")


def _grouped(text: str) -> str:
    return text if len(text) == 1 or text.isdecimal() else f"({text})"
