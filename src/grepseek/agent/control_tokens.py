"""Keeping a passage from being read as a chat template's own markers, such as the end of a turn."""

import re

_IN_ANGLES = (
    "s|bos|eos|sop|eop|SYS|think|tools?|tool_(?:calls?|response|result|output)|available_tools|TOOLCALL"
    "|TOOL_RESPONSE|AVAILABLE_TOOLS|arg_(?:key|value)|functions|function_calls|system|user|assistant|reminder"
    r"|(?:start|end|beginning)_of_\w+|(?:SPECIAL|extra_id)_\d+|[BE]OS_TOKEN|(?:seed|minimax|mm|atem):\w+"
    "|image|audio|video"
)
_IN_BRACKETS = (
    "INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_(?:CALLS|RESULTS|CONTENT)|ARGS|CALL_ID|THINK|MODEL_SETTINGS"
    "|IMG|[gs]MASK"
)
# Ordinary markup, such as <b> or [1], is left alone: in exact mode the payload is the paper's.
_FIRST_CHARACTER = re.compile(
    rf"""
    < (?= /?[|｜][^\s<>]{{1,60}}> | /?｜ | \w{{1,30}}\|> | /?(?:{_IN_ANGLES})> )
    | \[ (?= /?(?:{_IN_BRACKETS})\] | \|\w{{1,30}}\|\] | e~\[ )
    | \] (?= ~!?b[\[\]] | <\]\w{{1,30}}\[>\[ )
    | 〈 (?= \| ) | \u2329 (?= \| )
    """,
    re.VERBOSE,
)


def escape_control_tokens(json_text: str) -> str:
    """Write each marker's first character as a JSON escape. The JSON is equal, and no tokenizer sees one."""
    return _FIRST_CHARACTER.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)
