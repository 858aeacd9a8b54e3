"""Files of commands to time."""

from pathlib import Path

from grepseek.base import GrepSeekError
from grepseek.search.command.parsing import Refusal
from grepseek.search.command.sequence import read_command


def read_commands(path: Path) -> list[str]:
    """One a line, and # starts a comment. Each must pass the rules, since bash will run it unconfined."""
    try:
        lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").split("\n")]
    except UnicodeDecodeError as error:
        raise GrepSeekError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line and not line.startswith("#")]
    for number, line in numbered:
        try:
            read_command(line)
        except Refusal as reason:
            raise GrepSeekError(f"{path}, line {number}: {reason}") from None
    if not numbered:
        raise GrepSeekError(f"{path} holds no command")
    return [line for _, line in numbered]
