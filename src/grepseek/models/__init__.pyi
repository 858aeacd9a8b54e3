from .better_model import better_model_advice as better_model_advice
from .default_model import DEFAULT_BASE as DEFAULT_BASE, DEFAULT_MODEL as DEFAULT_MODEL
from .default_model import DefaultModelChoice as DefaultModelChoice, check_can_search as check_can_search
from .default_model import default_choice as default_choice, is_default as is_default, source_of as source_of
from .formats.forgiving import read_turn as read_turn
from .formats.native import ToolCall as ToolCall, inline as inline, read_calls as read_calls
from .formats.native import text_of as text_of
from .formats.roles import fit_roles as fit_roles
from .formats.tools import SHELL_TOOL as SHELL_TOOL, Tool as Tool, command_of as command_of
from .formats.tools import find_command as find_command
from .formats.wire import split_reasoning as split_reasoning
from .formats.wire import Message as Message, ParsedTurn as ParsedTurn, QUESTION_PREFIX as QUESTION_PREFIX
from .formats.wire import parse_turn as parse_turn, render_answer as render_answer, render_call as render_call
from .formats.wire import restore_opening_tag as restore_opening_tag
from .length import Ruler as Ruler, for_counting as for_counting, load_tokenizer as load_tokenizer
from .local.local_model import LocalModel as LocalModel, keep_last_model as keep_last_model
from .model import Action as Action, ContextOverflow as ContextOverflow
from .model import DEFAULT_REQUEST_TIMEOUT as DEFAULT_REQUEST_TIMEOUT, FormatRefused as FormatRefused
from .model import Model as Model, ModelDescription as ModelDescription, OnText as OnText, Replier as Replier
from .model import Reply as Reply, Request as Request, STARTING_AGAIN as STARTING_AGAIN, as_model as as_model
from .opening import open_model as open_model
from .record import PROMPT_FILE as PROMPT_FILE, read_record as read_record, record_of as record_of
from .record import save_record as save_record
from .released import CHECKPOINT as CHECKPOINT, SERVED_NAME as SERVED_NAME, SERVED_PORT as SERVED_PORT
from .released import is_released as is_released, released_system_prompt as released_system_prompt
from .servers.server_model import ServerModel as ServerModel
from .servers.pool import ServerPool as ServerPool
from .servers.providers import is_this_machine as is_this_machine
from .settings import DEFAULTS as DEFAULTS, PAPER_TEMPERATURE as PAPER_TEMPERATURE, Settings as Settings
from .settings import ToolFormat as ToolFormat
from .formats.wire import opening_results_as_user as opening_results_as_user
