"""The tool message: what the model is told about the result of a command."""

import json
from dataclasses import dataclass, replace

from grepseek.agent.control_tokens import escape_control_tokens
from grepseek.corpus import is_read_from_files
from grepseek.models import Ruler, Settings
from grepseek.search import Result
from grepseek.text import Passage, with_place


@dataclass(frozen=True, slots=True)
class ToolMessage:
    command: str
    stdout: str
    stderr: str
    exit_code: int
    timed_out: bool
    truncated: bool
    assisted: bool
    notice: str = ""
    brief: bool = False
    """Only the output and any fault. On a short passage, the other fields are a third of the tokens."""
    unseen: str | None = None
    """The words of the question that no output has had so far."""
    absence: str = ""
    """Which words no passage has. It comes before the passages, which would otherwise pass for answers."""

    @classmethod
    def of(cls, command: str, result: Result, settings: Settings, ruler: Ruler) -> "ToolMessage":
        assisted, brief, max_tokens = (
            settings.assist or settings.cite,
            settings.brief,
            settings.tool_max_tokens,
        )
        stdout = result.text_with_places
        stderr = result.stderr.decode(errors="replace")
        # A general model is not shown the JSON that stands behind `read`.
        if assisted or (settings.dialect == "general" and is_read_from_files(command, result)):
            stdout = _readable(stdout, ends_mid_line=result.truncated)
        kept = ruler.cut(stdout, max_tokens)
        truncated = kept is not None or result.truncated
        notice = result.notice
        if truncated:
            stdout = stdout if kept is None else kept
            limit = ruler.describe(max_tokens)
            if assisted:
                stdout = _whole_lines(stdout)
                notice = f"{notice} The output was cut at {limit}.".strip()
            else:
                stdout += f"\n[... output truncated at {limit}]"
        stderr = ruler.cut(stderr, max_tokens) or stderr
        ending = (result.exit_code, result.timed_out, truncated)
        return cls(
            command, stdout, stderr, *ending, assisted, "" if brief else notice, brief, absence=result.absence
        )

    def with_notice(self, notice: str) -> "ToolMessage":
        return replace(self, notice=f"{self.notice} {notice}".strip())

    @property
    def lines(self) -> list[str]:
        """Those of the output, without the line that tells of a cut in exact search."""
        lines = self.stdout.removesuffix("\n").split("\n") if self.stdout else []
        return lines[:-1] if self.truncated and not self.assisted else lines

    def keys_shown(self, result: Result) -> list[str]:
        """Of the passages in the `result` that this was made from, those that outlasted its cut."""
        return list(dict.fromkeys(hit.key for hit in result.hits[: len(self.lines)]))

    def render(self) -> str:
        fields = self._brief_fields() if self.brief else self._all_fields()
        if self.unseen is not None:
            fields["unseen"] = self.unseen
        if self.notice:
            fields["notice"] = self.notice
        return _written(fields)

    def _all_fields(self) -> dict[str, object]:
        fields: dict[str, object] = {
            "command": self.command,
            **({"absence": self.absence} if self.absence else {}),
            "stdout": self.stdout,
            "stderr": self.stderr,
            "exit_code": self.exit_code,
            "timed_out": self.timed_out,
            "truncated": self.truncated,
        }
        if not self.assisted:
            fields["information_lines"] = [line for line in self.stdout.split("\n") if line.strip()]
        return fields

    def _brief_fields(self) -> dict[str, object]:
        faults = {"stderr": self.stderr, "timed_out": self.timed_out}
        return {
            "stdout": self.stdout.removesuffix("\n"),
            **{k: fault for k, fault in faults.items() if fault},
        }


def shortened(content: str, ruler: Ruler, max_tokens: int) -> str:
    """A tool message with its output cut down, to make room in the context."""
    fields = json.loads(content)
    if (kept := ruler.cut(fields["stdout"], max_tokens)) is None:
        return content
    fields.pop("information_lines", None)
    note = "The output was cut to fit the context." if kept else "This old output was dropped to make room."
    notice = f"{note} {fields.get('notice', '')}".strip() if kept else note
    return _written(fields | {"stdout": _whole_lines(kept), "truncated": True, "notice": notice})


def _written(fields: dict[str, object]) -> str:
    return escape_control_tokens(json.dumps(fields, ensure_ascii=False))


def _readable(stdout: str, *, ends_mid_line: bool) -> str:
    """Decode the lines that are passages. Counts, fragments and plain text stay as they are."""
    lines = (_whole_lines(stdout) if ends_mid_line else stdout).split("\n")
    passages = map(Passage.parse, lines)
    return "\n".join(
        line if passage.text == line else with_place(passage)
        for line, passage in zip(lines, passages, strict=True)
    )


def _whole_lines(text: str) -> str:
    """Drop an unfinished last line, unless it is all there is."""
    return text[: text.rfind("\n") + 1] or text
