"""Why a command did not show what was wanted, in words that a teacher can act on."""

from collections.abc import Sequence
from dataclasses import replace

from grepseek.training.data.coldstart.labels.evidence import look_up
from grepseek.training.data.coldstart.llm.repair import Command
from grepseek.training.data.coldstart.searches import ShownOutput, TutorEnvironment
from grepseek.training.data.worded_text import WordedText, overlap

_MOST_NAMES = 30
_MOST_TARGETS = 4
_LINES_ON_A_NAME = 20
_SHOWN_OF_AN_ERROR = 300


def fault_of(command: Command, output: ShownOutput, environment: TutorEnvironment) -> str | None:
    """What makes an output useless, whatever it was meant to show."""
    if output.result.timed_out:
        return "it ran out of time"
    if output.payload.stderr:
        return f"it gave an error: {output.payload.stderr.strip()[:_SHOWN_OF_AN_ERROR].rstrip('.')}"
    if not output.lines:
        return _emptied_by(command, environment)
    if output.result.stdout.count(b"\n") > environment.head:
        return f"it printed too much. End it with head -n {environment.head}"
    return None


def lead_in(
    output: ShownOutput, targets: Sequence[str], asked: WordedText, environment: TutorEnvironment
) -> str | None:
    """A new name in a passage on something in the question, whose own passage states a target."""
    wanted = [WordedText(target) for target in targets]
    lines = [line for line in output.lines if overlap(line.subject, asked) > 0.5]
    names = dict.fromkeys(line.whole.spelled(*span) for line in lines for span in line.whole.names())
    for name in [name for name in map(WordedText, names) if overlap(name, asked) <= 0.5][:_MOST_NAMES]:
        if any(overlap(name, target) or overlap(target, name) for target in wanted):
            continue
        for target in wanted[:_MOST_TARGETS]:
            plain = tuple(word for word in target.words if word.isascii() and word in target.text.lower())
            for line in look_up(name.text, environment.searcher, _LINES_ON_A_NAME, plain[:3]):
                if line.is_about(name) and line.whole.holds(target):
                    return name.text
    return None


def _emptied_by(command: Command, environment: TutorEnvironment) -> str:
    for count, stage in enumerate(command.filters, 1):
        so_far = replace(command, filters=command.filters[:count], rest="head -n 1")
        if environment.search(so_far.text()).is_empty:
            if count == 1:
                return f'no passage has "{stage.pattern}". Try a shorter phrase, or another name'
            before = " and ".join(f'"{each.pattern}"' for each in so_far.filters[:-1])
            return f'passages have {before}, but none of those has "{stage.pattern}"'
    return "the stages after its filters left nothing" if command.filters else "it matched nothing"
