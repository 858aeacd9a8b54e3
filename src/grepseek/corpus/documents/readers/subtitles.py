"""Subtitles and transcripts (SubRip, WebVTT, SBV and SubStation), as the prose that is spoken."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from grepseek.base import open_text
from grepseek.corpus.documents.document import (
    LINE,
    PARAGRAPH,
    Aside,
    Block,
    Document,
    Text,
    Unreadable,
    clean,
)
from grepseek.text import STOP_OR_COLON_AT_THE_END, UNSPACED

_TIME = r"\d{1,4}(?::\d\d?){1,2}(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"\s*({_TIME})[ \t]*(?:--?>[ \t]*|,(?={_TIME}\s*$))({_TIME})")
_NOT_SPOKEN = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_TAG = re.compile(
    r"<rt>[^<]*|</?(?:[bciusv]|font|lang|ruby|rt|span|em|strong)(?:[\s.][^<>]*)?>|<[\d:.]{5,}>|\{\\[^{}]*\}",
    re.IGNORECASE,
)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_BREAK = re.compile(r"<br ?/?>|\\N")
_SPEAKER = re.compile(r"([^:.!?]{1,40}): (.*)")
_DRAWING = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}[^{]*")
_OVERRIDE = re.compile(r"\{[^{}]*\}")
_ENDS_SENTENCE = re.compile(STOP_OR_COLON_AT_THE_END)
_UNSPACED = re.compile(f"[{UNSPACED}\u3000-\u303f\uff00-\uff9f]{{2}}")
_SHORT_BYTES, _LONG_BYTES = 150, 300
"""Of a paragraph. Each has a time, so every passage must hold the end of one."""
_PAUSE_SECONDS, _INSTANT_SECONDS = 10, 0.05


class _Line(NamedTuple):
    speaker: str
    """Empty if the line does not say."""
    text: str


class _Cue(NamedTuple):
    number: int
    start: float
    end: float
    lines: list[_Line]


def read_subtitles(document: Document) -> Iterator[Block]:
    with open_text(document.path, document.encoding) as file:
        is_substation = document.path.suffix.lower() in (".ass", ".ssa")
        cues = _substation_cues(file) if is_substation else _timed_cues(file)
        yield from _paragraphs(_without_repeats(cues))


def _timed_cues(file: Iterable[str]) -> Iterator[_Cue]:
    cue, is_webvtt = None, False
    lines: list[str] = []
    for number, line in enumerate(file, 1):
        if not (timing := _TIMING.match(line)):
            is_webvtt = is_webvtt or (cue is None and line.startswith("WEBVTT"))
            lines.append(line.rstrip("\n"))
            continue
        # The line before the times may be the cue's number or name.
        if lines and (lines[-1].strip("\ufeff \t").isdecimal() or (is_webvtt and lines[-2:-1] == [""])):
            lines.pop()
        if cue is not None:
            yield cue._replace(lines=_spoken(lines, is_webvtt))
        elif not is_webvtt:
            yield _Cue(1, 0, 0, _spoken(lines, is_webvtt))
        cue, lines = _Cue(number + 1, _seconds(timing[1]), _seconds(timing[2]), []), []
    if cue is not None:
        yield cue._replace(lines=_spoken(lines, is_webvtt))
    elif _spoken(lines[[*lines, ""].index("") :] if is_webvtt else lines, is_webvtt):
        raise Unreadable("it has no times such as 00:00:01,000 --> 00:00:02,000; if it is text, name it .txt")


def _spoken(lines: list[str], is_webvtt: bool) -> list[_Line]:
    text = "\n".join(lines)
    if is_webvtt:
        first, *rest = text.split("\n\n")
        text = "\n".join([first, *(part for part in rest if not _NOT_SPOKEN.match(part.lstrip()))])
    parts = ["", *_VOICE.split(_BREAK.sub("\n", text))]
    return [
        _line(clean(html.unescape(voice)), line)
        for voice, said in zip(parts[::2], parts[1::2], strict=True)
        for each in _TAG.sub("", said).split("\n")
        if (line := clean(html.unescape(each)))
    ]


def _line(voice: str, text: str) -> _Line:
    return _Line(*named.groups()) if not voice and (named := _SPEAKER.match(text)) else _Line(voice, text)


def _substation_cues(file: Iterable[str]) -> list[_Cue]:
    """In the order of their times, which need not be the file's."""
    cues, names = [], list[str]()
    for number, line in enumerate(file, 1):
        kind, _, rest = line.strip().partition(":")
        if kind == "Format" and "text" in rest.lower():
            names = [name.strip() for name in rest.lower().split(",")]
        elif kind == "Dialogue" and names:
            fields = dict(zip(names, rest.split(",", len(names) - 1), strict=False))
            try:
                start, end, text = _seconds(fields["start"]), _seconds(fields["end"]), fields["text"]
            except (KeyError, ValueError):
                raise Unreadable(f"the dialogue at line {number} does not fit its Format line") from None
            text = clean(re.sub(r"\\[Nnh]", " ", _OVERRIDE.sub("", _DRAWING.sub("", text))))
            speaker = fields.get("name", fields.get("actor", "")).strip()
            cues.append(_Cue(number, start, end, [_line(speaker, text)] if text else []))
    if not names:
        raise Unreadable("it has no Format line for its dialogue; if it is text, name it .txt")
    return sorted(cues, key=lambda cue: cue.start)


def _seconds(time: str) -> float:
    return sum(float(part) * 60**at for at, part in enumerate(reversed(time.replace(",", ".").split(":"))))


def _without_repeats(cues: Iterable[_Cue]) -> Iterator[_Cue]:
    """Rolling captions show the last lines of one cue again at the top of the next."""
    last = _Cue(0, 0, 0, [])
    for cue in cues:
        repeated = 0
        if cue.start - last.end < _INSTANT_SECONDS:
            # A whole cue that follows its like, and stays on the screen, was said twice.
            is_echo = cue.end - cue.start < _INSTANT_SECONDS or cue.start < last.end
            most = min(len(cue.lines) - (not is_echo), len(last.lines), 4)
            repeated = next((n for n in range(most, 0, -1) if cue.lines[:n] == last.lines[-n:]), 0)
        if cue.lines[repeated:]:
            yield cue._replace(lines=cue.lines[repeated:])
        last = cue if cue.lines else last


def _paragraphs(cues: Iterable[_Cue]) -> Iterator[Block]:
    """A time is an aside, since it would otherwise stand between the words of a phrase."""
    text, speaker, after = "", "", PARAGRAPH
    first = last = _Cue(0, 0, 0, [])
    for cue in cues:
        for named, line in cue.lines:
            size, has_stopped = len(text.encode()), _ENDS_SENTENCE.search(text[-20:]) is not None
            is_far = size > _SHORT_BYTES or cue.start - last.end > _PAUSE_SECONDS
            # A line with no name goes on with its speaker's sentence or cue, unless it may be another's.
            goes_on = (not has_stopped or cue is last) and ": " not in line and line[0] not in "->"
            voice = named or (speaker if goes_on else "")
            is_new = voice != speaker or (has_stopped and is_far)
            if text and (is_new or size > _LONG_BYTES):
                yield from _paragraph(first, text, after)
                text, after = "", PARAGRAPH if is_new else LINE
            first, last, speaker = first if text else cue, cue, voice
            line = f"{named}: {line}" if named and is_new else line
            text += f" {line}" if text and not _UNSPACED.match(text[-1] + line) else line
    if text:
        yield from _paragraph(first, text, after)


def _paragraph(first: _Cue, text: str, after: str) -> Iterator[Block]:
    minutes, seconds = divmod(int(first.start), 60)
    time = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
    yield Text(first.number, text, after)
    yield Aside("Spoken at:", time)
