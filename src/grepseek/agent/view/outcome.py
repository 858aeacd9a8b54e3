"""How a question came out, for a person: in a sentence, or as Markdown to keep or to send."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import pyromark

from grepseek.agent.evidence.sources import CLOSEST, NO_SOURCE
from grepseek.agent.trajectory import FAILURES, StopReason, Trajectory
from grepseek.base import printable, setting
from grepseek.models import DEFAULT_MODEL, better_model_advice
from grepseek.search import HEADING
from grepseek.text import citation

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&]")
# What is escaped already, or else the start of a tag or an autolink, of a link's address, or of a reference's
# definition. With no definition, a citation such as [1][2] is no link and needs no escape.
_LIVE = re.compile(rb"(\\[\\<])|<(?=\S)|(?<=\])[(:]")


def as_markdown(conversation: Sequence[Trajectory]) -> str:
    """Each question with its answer, its sources and its searches.

    Nothing in it is HTML, an image or a link, and control characters are written out as escapes.

    Example:
        Path("lease.md").write_text(grepseek.as_markdown([agent.ask("When does the lease end?")]))
    """
    return _without_html_or_links("\n\n".join(part for each in conversation for part in _parts(each)) + "\n")


def _parts(trajectory: Trajectory) -> Iterator[str]:
    yield f"## {_plain(trajectory.question)}"
    if not trajectory.answer:
        yield _plain(why_no_answer(trajectory))
        if not trajectory.doubt:
            return
    else:
        yield _with_its_code_closed(printable(trajectory.answer.replace("\r\n", "\n")))
    lists = {
        "Sources": map(citation, trajectory.sources or []),
        CLOSEST: map(citation, trajectory.closest),
        "Not verified": doubts(trajectory, cited=bool(trajectory.passages)),
        HEADING: trajectory.unread.lines(),
        "Searches": trajectory.searches,
    }
    for heading, lines in lists.items():
        if items := [f"- {_plain(line)}" for line in lines]:
            yield f"{heading}:\n\n" + "\n".join(items)


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))


def _with_its_code_closed(answer: str) -> str:
    """One that was cut short inside a block of code would take in all that follows."""
    text = f"{answer}\n\nmore".encode()
    *_, (last, span) = pyromark.events_with_range(text.decode())
    fence = re.match(rb"`+|~+", text[span["start"] :]) if last == {"End": "CodeBlock"} else None
    return f"{answer}\n{fence[0].decode()}" if fence else answer


def _without_html_or_links(markdown: str) -> str:
    """A viewer would load an image, or run a link's code, from wherever a model or a document had named.

    Viewers differ on what is a link, so all that could start one is escaped, except in code.
    """
    text = markdown.encode()
    # A backtick inside a tag or an address starts code once that is escaped, so the text is read again.
    while True:
        # The bars of a table part code too, and not every viewer has tables.
        code = _code_spans(text, pyromark.Options(0)) & _code_spans(text, pyromark.Options.ENABLE_TABLES)
        cuts = [0, *chain.from_iterable(sorted(code)), len(text)]
        pieces = [text[start:end] for start, end in pairwise(cuts)]
        pieces[::2] = [_LIVE.sub(lambda found: found[1] or b"\\" + found[0], each) for each in pieces[::2]]
        if (escaped := b"".join(pieces)) == text:
            return text.decode()
        text = escaped


def _code_spans(text: bytes, options: pyromark.Options) -> set[tuple[int, int]]:
    spans = set()
    for event, span in pyromark.events_with_range(text.decode(), options=options):
        match event:
            case {"Code": _} | {"End": "CodeBlock"}:
                spans.add((span["start"], span["end"]))
    return spans


def why_no_answer(trajectory: Trajectory) -> str:
    if trajectory.doubt:
        return trajectory.doubt
    if trajectory.stop_reason is StopReason.ANSWER:
        return "no answer (answer): the model left its answer empty"
    cause = trajectory.error or f"the model used all {len(trajectory.assistant_turns)} of its turns"
    remedy = {
        StopReason.MAX_TURNS: f"{setting('max_turns')} allows more",
        StopReason.MALFORMED_TURN: "a stronger model, or another "
        f"{setting('tool_format')}, may keep to the format",
    }.get(trajectory.stop_reason)
    return f"no answer ({trajectory.stop_reason}): " + (f"{cause.rstrip('.')}; {remedy}" if remedy else cause)


def advice_on(trajectory: Trajectory, model: str) -> str:
    """What to try when the tiny default has given up, since the documents may well have the answer."""
    has_answered = trajectory.stop_reason is StopReason.ANSWER and trajectory.answer
    if model != DEFAULT_MODEL or has_answered or trajectory.stop_reason in FAILURES:
        return ""
    return f"The tiny default model often misses an answer that is there. {better_model_advice()}"


def doubts(trajectory: Trajectory, *, cited: bool) -> list[str]:
    """What could not be verified of an answer. `cited` says whether the model was asked to cite."""
    if faults := [fault["problem"] for fault in trajectory.citation_faults]:
        return faults
    if trajectory.sources or trajectory.doubt or trajectory.stop_reason is StopReason.NOT_FOUND:
        return []
    return ["The answer cites no passage, so nothing in it was checked." if cited else NO_SOURCE]
