"""The one record of how a model is run. The agent fills it in, and runs and trained models store it."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from grepseek.base import GrepSeekError
from grepseek.search import DEFAULT_TIMEOUT

ToolFormat = Literal["text", "native", "json"]
DialectName = Literal["paper", "general", "brief"]

PAPER_TEMPERATURE = 0.6


class Settings(BaseModel):
    """How a model is run. The defaults are the paper's.

    A record knows which of its fields were chosen, so one that has only a few can be laid over another.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str = ""
    weights: str | None = None
    """Tells these weights from others under the same name, where that can be known."""
    system_prompt: str = ""
    assist: bool = False
    rerank: bool = False
    """A cross-encoder reads the best matches of an assisted search beside the question."""
    brief: bool = False
    """Tool messages hold only the output and any fault."""
    checks_support: bool = False
    """A reader checks the model's answer against the passages, and an unlikely one is withheld."""
    cite: bool = False
    """Passages are numbered, and the answer is prose that cites them."""
    tool_format: ToolFormat = "text"
    """Calls are the paper's tags in the text, the server's own function calls, or JSON held to a schema."""
    results_role: Literal["tool", "user"] = "tool"
    """The role that carries the result of a call that was written as text."""
    general: bool = False
    """The model has not been trained to search, and is run in the general dialect."""
    opens_with_find: bool = False
    """A question comes with the results of a `find` for its words. The paper's dialect has none."""
    max_turns: PositiveInt = 6
    """Assistant turns. A call in the last one is not run, since nothing would read its result."""
    tool_max_tokens: PositiveInt = 2048
    tool_timeout: Annotated[float, Field(gt=0)] = DEFAULT_TIMEOUT
    context_tokens: PositiveInt = 16384
    tokenizer: str | None = None
    """A name or path to measure tool output with, for a model that brings no tokenizer."""
    temperature: NonNegativeFloat | None = None
    """Like the two that follow, it is not sent to a server unless it is set."""
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    max_tokens_per_turn: NonNegativeInt | None = None
    """0 lifts any cap."""
    think: bool | None = None
    """Whether the model reasons first, where that can be switched. None leaves it to the server."""

    @classmethod
    def of(cls, **values: Any) -> Self:
        """A record of the `values` that are not None."""
        return cls().but(**{name: value for name, value in values.items() if value is not None})

    def chosen(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)

    def but(self, **changes: Any) -> Self:
        try:
            return self.model_validate(self.chosen() | changes)
        except ValidationError as error:
            problems = (f"{each['loc'][0]} is {each['input']!r}: {each['msg']}" for each in error.errors())
            raise GrepSeekError("; ".join(problems)) from None

    def over(self, *others: "Settings") -> Self:
        """This record, with what it leaves open taken from the first of `others` that chose it."""
        below = {name: value for other in reversed(others) for name, value in other.chosen().items()}
        return self.but(**(below | self.chosen()))

    @property
    def dialect(self) -> DialectName:
        """How the model is shown results and its answer is finished."""
        if self.general:
            return "general"
        return "brief" if self.brief or self.checks_support else "paper"

    @property
    def mode(self) -> str:
        return "assisted" if self.assist else "exact"

    @property
    def tool_max_bytes(self) -> int:
        """How much output to read: several times what the token cap can hold of ordinary text."""
        return max(16 * self.tool_max_tokens, 32 << 10)


DEFAULTS = Settings()
