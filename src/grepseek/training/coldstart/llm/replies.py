"""The shape of each of the teacher's replies."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

MAX_CHAIN = 3
MAX_COMPARISON = 4
_TAG = re.compile(r"</?(think|tool_call|tool_response|answer)>")


def _one_line(text: str) -> str:
    # JSON may escape half of a surrogate pair, which could never be written out again.
    line = " ".join(text.encode(errors="replace").decode().split())
    if not line:
        raise ValueError("must not be empty")
    if _TAG.search(line):
        raise ValueError("must be plain text, with no tags")
    return line


# Limits are validators and not schema keywords, since servers differ in the keywords that they accept.
Line = Annotated[str, AfterValidator(_one_line)]


class Shape(BaseModel):
    # Strict mode at OpenAI requires this of a schema. A reply's extra keys are only ignored.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


class Decomposition(Shape):
    comparison: bool
    sub_questions: list[Line]
    aliases: list[str]

    @model_validator(mode="after")
    def _has_few_steps(self) -> Self:
        most = MAX_COMPARISON if self.comparison else MAX_CHAIN
        if not 1 <= len(self.sub_questions) <= most:
            raise ValueError(f"give 1 to {most} sub-questions")
        return self


class Proposal(Shape):
    command: Line


class Judgement(Shape):
    reason: str
    passes: bool


class Finding(Shape):
    finding: str


class Bridge(Shape):
    entity: str
    aliases: list[str]


class Reasoning(Shape):
    reasoning: Line


class Answer(Shape):
    reasoning: Line
    answer: Line
