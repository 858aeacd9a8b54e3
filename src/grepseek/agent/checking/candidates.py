"""The answers that are weighed: the reader's, the model's, and figures of the kind that is wanted."""

from collections.abc import Iterator, Sequence

from grepseek.agent.checking.question import AskedQuestion
from grepseek.agent.checking.reading import Reading, Span

_MOST = 8
_FIGURES_A_PASSAGE = 2


def candidates_for(question: AskedQuestion, readings: Sequence[Reading], proposal: str) -> list[Span]:
    """Of a question that wants a yes or a no, they are whole sentences."""
    proposed = [span for reading in readings if (span := reading.holding(proposal))]
    read = sorted(
        (span for reading in readings for span in reading.likeliest()), key=lambda span: -span.logit
    )
    first = [span for span in read if not span.reading.rank][:1]
    distinct: dict[tuple[int, int, int], Span] = {}
    for span in (*read[:_MOST], *first, *proposed, *_figures(question, readings)):
        if not question.is_yes_or_no:
            distinct.setdefault((span.reading.rank, span.start, span.end), span)
        elif not span.is_in_title:
            distinct.setdefault((span.reading.rank, span.sentence.start, span.sentence.end), span.sentence)
    return list(distinct.values())


def _figures(question: AskedQuestion, readings: Sequence[Reading]) -> Iterator[Span]:
    for reading in readings if question.wants_a_figure else ():
        spans = (reading.span(figure.start, figure.end) for figure in reading.figures)
        fitting = [span for span in spans if span and question.is_met_by(span.text, span.figures())]
        yield from sorted(fitting, key=lambda span: -span.logit)[:_FIGURES_A_PASSAGE]
