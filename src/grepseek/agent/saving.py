"""A conversation as Markdown, to keep or to send."""

import re
from collections.abc import Iterator, Sequence

import pyromark

from grepseek.agent.outcome import doubts, why_no_answer
from grepseek.agent.sources import CLOSEST, citation
from grepseek.agent.trajectory import Trajectory

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&]")


def as_markdown(conversation: Sequence[Trajectory]) -> str:
    """Each question with its answer, its sources and its searches. Nothing in it is HTML or an image.

    Example:
        Path("lease.md").write_text(grepseek.as_markdown([agent.ask("When does the lease end?")]))
    """
    return _without_html_or_images("\n\n".join(part for each in conversation for part in _parts(each)) + "\n")


def _parts(trajectory: Trajectory) -> Iterator[str]:
    yield f"## {_plain(trajectory.question)}"
    if not trajectory.answer:
        yield _plain(why_no_answer(trajectory))
        return
    yield _with_its_code_closed(trajectory.answer)
    lists = {
        "Sources": map(citation, trajectory.sources or []),
        CLOSEST: map(citation, trajectory.closest),
        "Not verified": doubts(trajectory, cited=bool(trajectory.passages)),
        "Searches": trajectory.searches,
    }
    for heading, lines in lists.items():
        if items := [f"- {_plain(line)}" for line in lines]:
            yield f"{heading}:\n\n" + "\n".join(items)


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _with_its_code_closed(answer: str) -> str:
    """One that was cut short inside a block of code would take in all that follows."""
    text = f"{answer}\n\nmore".encode(errors="replace")
    *_, (last, span) = pyromark.events_with_range(text.decode())
    fence = re.match(rb"`+|~+", text[span["start"] :]) if last == {"End": "CodeBlock"} else None
    return f"{answer}\n{fence[0].decode()}" if fence else answer


def _without_html_or_images(markdown: str) -> str:
    """A viewer would load an image from wherever a model or a document had named."""
    text = markdown.encode(errors="replace")
    # What was inside a piece of HTML is Markdown once that is escaped, so it is read again.
    while True:
        places = set[int]()
        for event, span in pyromark.events_with_range(text.decode(), options=pyromark.Options.ENABLE_TABLES):
            match event:
                case {"Start": {"Image": _}}:
                    places.add(span["start"] + 1)
                case {"Start": "HtmlBlock"} | {"InlineHtml": _}:
                    places.add(text.index(b"<", span["start"]))
        if not places:
            return text.decode()
        cuts = [0, *sorted(places)]
        text = b"\\".join(text[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True))
