"""What a model from `grepseek train` was trained with. It lies beside the weights, as grepseek.json."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from grepseek.agent.default_model import source_of
from grepseek.errors import GrepSeekError

FILE_NAME = "grepseek.json"
PROMPT_FILE = "system_prompt.txt"
FORMAT = 1


class TrainedWith(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    system_prompt: str
    assist: bool
    brief: bool = False
    max_turns: PositiveInt
    tool_max_tokens: PositiveInt

    def save(self, folder: Path) -> None:
        (folder / FILE_NAME).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
        # For --system-prompt, on a client that cannot see this folder.
        (folder / PROMPT_FILE).write_text(self.system_prompt, encoding="utf-8")


def trained_with(model_name: str | None) -> TrainedWith | None:
    """The record in a model's folder, or None if the name is no such folder."""
    if not model_name:
        return None
    path = Path(source_of(model_name)) / FILE_NAME
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError):
        # A server's name for its model may be anything.
        return None
    try:
        record = TrainedWith.model_validate_json(text)
    except ValidationError as error:
        raise GrepSeekError(f"{path} is damaged, or was written by a newer grepseek") from error
    if record.format > FORMAT:
        raise GrepSeekError(f"{path} was written by a newer grepseek; upgrade to open it")
    return record
