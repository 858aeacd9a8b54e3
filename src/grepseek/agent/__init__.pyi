from .dialects.brief.dialect import without_verdict as without_verdict
from .dialects.brief.unseen import not_in as not_in, telling_words as telling_words
from .episode import Episode as Episode, answer_if_well_formed as answer_if_well_formed
from .episode import focus_of as focus_of
from .evidence.marks import citations_in as citations_in
from .evidence.sources import CLOSEST as CLOSEST, NO_SOURCE as NO_SOURCE
from .loop import Agent as Agent, run_command as run_command
from .prompt import read_system_prompt as read_system_prompt
from .resolve import resolve_settings as resolve_settings
from .tool_message import ToolMessage as ToolMessage
from .trajectory import AssistantTurn as AssistantTurn, FAILURES as FAILURES, NOT_FOUND as NOT_FOUND
from .trajectory import Source as Source, StopReason as StopReason, ToolTurn as ToolTurn
from .trajectory import Trajectory as Trajectory, Turn as Turn, declines as declines
from .view.outcome import as_markdown as as_markdown, doubts as doubts, why_no_answer as why_no_answer
from .view.outcome import advice_on as advice_on
from .view.steps import result_step as result_step, steps_of as steps_of, with_steps as with_steps
