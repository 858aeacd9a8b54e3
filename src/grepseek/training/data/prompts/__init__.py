"""What a teacher is asked. Each TOML file here has instructions, worked examples and one or more tasks.

The instructions and examples never vary and come first, so a server reads them once. The tasks of one
file share them, and also whatever their own texts begin with.
"""

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from jinja2 import StrictUndefined, Template
from pydantic import AfterValidator, BaseModel, ConfigDict

from grepseek.models import Message

_TAG = re.compile(r"</?(think|tool_call|tool_response|answer)>")


def _plain(text: str) -> str:
    # JSON may escape half of a surrogate pair, which could never be written out again.
    line = " ".join(text.encode(errors="replace").decode().split())
    if _TAG.search(line):
        raise ValueError("must be plain text, with no tags")
    return line


def _filled(line: str) -> str:
    if not line:
        raise ValueError("must not be empty")
    return line


# Limits are validators and not schema keywords, since servers differ in the keywords that they accept.
MaybeLine = Annotated[str, AfterValidator(_plain)]
OneLine = Annotated[MaybeLine, AfterValidator(_filled)]


class Shape(BaseModel):
    """The fields of a reply."""

    # Strict mode at OpenAI requires this of a schema. A reply's extra keys are only ignored.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


@dataclass(frozen=True, slots=True)
class Prompt:
    instructions: str
    examples: list[dict[str, Any]]
    task: Template
    greedy: bool
    """It asks for a reading, where chance only adds mistakes."""

    def messages(self, fields: Mapping[str, Any]) -> list[Message]:
        messages: list[Message] = []
        for example in self.examples:
            messages.append({"role": "user", "content": example["task"].strip()})
            messages.append({"role": "assistant", "content": json.dumps(example["reply"])})
        messages.append({"role": "user", "content": self.task.render(fields).strip()})
        # Not every chat template takes a system message.
        messages[0]["content"] = f"{self.instructions}\n\n{messages[0]['content']}"
        return messages


@cache
def all_prompts() -> dict[str, Prompt]:
    prompts = {}
    for path in Path(__file__).parent.glob("*.toml"):
        file = tomllib.loads(path.read_text(encoding="utf-8"))
        for stage, task in file["tasks"].items():
            template = Template(task["text"], undefined=StrictUndefined, trim_blocks=True)
            greedy = task.get("greedy", False)
            prompts[stage] = Prompt(file["instructions"].strip(), file["examples"], template, greedy)
    return prompts
