"""The shell's own commands, which need no program."""

import os

from grepseek.search.command.options import Invocation
from grepseek.search.result import Result
from grepseek.search.tree.names import folder_of


def run_built_in(call: Invocation, max_bytes: int) -> Result:
    """`cd` only says whether it succeeds, since the stages after it know their folder already."""
    folder, printed, complaint = folder_of(call), "", ""
    if call.program == "echo":
        printed = " ".join(call.operands) + "\n"
    elif call.program == "pwd":
        printed = folder.real_path() + "\n"
    elif call.program == "cd" and not folder.has_folder(name := folder.name_of(call.operands[0])):
        why = "Not a directory" if folder.has_file(name) else "No such file or directory"
        complaint = f"bash: line 1: cd: {call.operands[0]}: {why}\n"
    stdout = os.fsencode(complaint if complaint and call.errors == "merged" else printed)
    return Result(
        stdout[:max_bytes],
        os.fsencode(complaint) if call.errors == "shown" else b"",
        1 if complaint else 0,
        truncated=len(stdout) > max_bytes,
        route="kernel",
        explanation=f"{call.program} needed no program",
    )
