"""The corpus and the rules, as the agent that is being taught will meet them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from grepseek.agent import Episode, ToolMessage, focus_of, run_command
from grepseek.models import Ruler, Settings, render_call
from grepseek.search import OpenCorpus, Result
from grepseek.text import Passage, with_place, without_qualifier
from grepseek.training.data.outcome import Dropped, DropReason
from grepseek.training.data.worded_text import WordedText, overlap

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_LINE_NUMBER = re.compile(r"^\d+[:-](?=\{)")


class ShownLine:
    """A line of output or of the corpus, decoded. Its id is left out, since an id shows nothing."""

    def __init__(self, raw: str, passage: Passage | None = None) -> None:
        passage = passage or Passage.parse(raw)
        self.raw = raw
        self.title = passage.title
        self.subject = WordedText(without_qualifier(passage.title))
        self.body = WordedText(" ".join(passage.text.split()))
        self.whole = WordedText(passage.readable())

    def is_about(self, name: WordedText) -> bool:
        return min(overlap(self.subject, name), overlap(name, self.subject)) > 0.5


@dataclass(frozen=True)
class ShownOutput:
    """A command's result, and as much of it as the agent gets to read."""

    command: str
    result: Result
    payload: ToolMessage

    @property
    def is_empty(self) -> bool:
        """Whether the search ran, and matched nothing."""
        return not self.result.stdout and not self.result.stderr and self.result.exit_code in (0, 1)

    @cached_property
    def lines(self) -> list[ShownLine]:
        if self.result.timed_out:
            return []
        shown = self.payload.lines
        printed = self.result.stdout.decode(errors="replace").split("\n")
        return [self._line(part, whole) for part, whole in zip(shown, printed, strict=False) if part.strip()]

    def lines_with(self, phrases: Sequence[str]) -> list[ShownLine]:
        return [line for line in self.lines if line.whole.first(map(WordedText, phrases))]

    def _line(self, shown: str, printed: str) -> ShownLine:
        if self.payload.assisted:
            passage = Passage.parse(printed)
            # The file's name follows a document's passage, and is no part of its text.
            text = passage.readable() if shown == with_place(passage) else shown
            return ShownLine(shown, Passage(text.removeprefix(f"{passage.title}: "), passage.title))
        record = _LINE_NUMBER.sub("", shown)
        is_cut = shown != printed and record.startswith("{")
        return ShownLine(shown, Passage.parse_start(record) if is_cut else Passage.parse(record))


@dataclass(frozen=True, slots=True)
class TutorEnvironment:
    searcher: OpenCorpus
    settings: Settings
    head: int
    """The lines that a command keeps."""
    tokenizer: "Tokenizer | None" = None

    def search(self, command: str, question: str = "", earlier: Sequence[ShownOutput] = ()) -> ShownOutput:
        """As the agent would get it when asked `question`, after reading the `earlier` outputs."""
        shown = [key for output in earlier for key in output.payload.keys_shown(output.result)]
        result = run_command(self.searcher, command, self.settings, focus_of(question, shown, self.settings))
        return ShownOutput(
            command, result, ToolMessage.of(command, result, self.settings, Ruler(self.tokenizer))
        )

    def start(self, question: str) -> Episode:
        # A turn that would need mending must not be taught.
        return Episode(question, self.settings, self.tokenizer, strict=True)


def take_search(episode: Episode, reasoning: str, output: ShownOutput) -> None:
    """Add a turn that runs a command, and its result."""
    if episode.take_turn(render_call(reasoning, output.command)) is None:
        if episode.error is not None:
            raise Dropped(DropReason.BAD_FORMAT, f"the turn that runs {output.command} cannot be read back")
        raise Dropped(DropReason.TOO_LONG, f"it needs more than {episode.settings.max_turns} turns")
    episode.take_result(output.result)
