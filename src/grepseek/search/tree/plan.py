"""Decides how much of a pipeline the kernel runs in a folder, and on which files."""

import re
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from grepseek import _native
from grepseek._native import HandOver
from grepseek.search.command.options import Invocation, whole_number
from grepseek.search.command.rules import file_operands
from grepseek.search.engine.filters import LineFilter
from grepseek.search.engine.inputs import Input
from grepseek.search.engine.plan import Plan, is_plain_cat, make_plan
from grepseek.search.engine.stages import LineRange, compile_stage
from grepseek.search.tree.names import folder_of, name_of

# These mean the same to grep as to ripgrep.
_PLAIN_GLOB = re.compile(r"(?!.*\*\*)[\w.*+-]+", re.ASCII)
SKIPS_BINARY = (("-I", None), ("binary-files", "without-match"))
_CHANGE_NO_LIST = {"hidden", "no-ignore", "follow", "no-config", "no-messages", "files"}


@dataclass(slots=True)
class Among:
    """The files that `rg` or `grep` searches. Globs are in ripgrep's syntax, and may ignore case."""

    paths: list[tuple[str, str]]
    """Each as it was written, and as it would be at the top. The working folder is written as nothing."""
    working_folder: str = "."
    """Its real path, if a path is absolute. ripgrep takes that off before it tries a glob."""
    file_globs: list[tuple[str, bool]] = field(default_factory=list)
    folder_globs: list[tuple[str, bool]] = field(default_factory=list)
    types: list[tuple[str, bool]] = field(default_factory=list)
    """Each with whether it is wanted or ruled out."""
    max_depth: int | None = None
    skips_binary: bool = False
    remarks_on_binary: bool = False
    """grep's "binary file matches" is all that such a match changes, so the kernel can say it."""
    lists: bool = False
    """It prints their names and searches nothing, so every stage of the plan is a later one."""


def plan_in_folder(calls: list[Invocation], files: _native.Files) -> tuple[Plan, Among | str]:
    """Also gives what the first stage reads: many files, or the name of one."""
    try:
        paths = file_operands(first := calls[0])
        if first.stdin is not None or first.broken or "-" in paths or "" in paths:
            raise HandOver("it does not read files by their names")
        return (
            _plan_search(calls, paths, files)
            if first.program in ("rg", "grep")
            else _plan_reading(calls, paths)
        )
    except HandOver as reason:
        return Plan(calls, why_not_more=f"stage 1 ({calls[0].program}): {reason}"), ""


def _plan_reading(calls: list[Invocation], paths: list[str]) -> tuple[Plan, str]:
    from_top = folder_of(calls[0]).from_top(paths[0]) if len(paths) == 1 else ""
    name = name_of(from_top)
    if not name or name != from_top.removeprefix("./") or calls[0].program in ("ls", "find"):
        raise HandOver("the kernel does not have this use of the program")
    if len(calls) == 1 and is_plain_cat(calls[0]):
        whole = LineRange(1, None)
        return Plan(calls, [whole], [compile_stage(whole)], taken=1), name
    return make_plan(calls, first_input=Input(paths[0], is_named_file=True)), name


def _plan_search(calls: list[Invocation], paths: list[str], files: _native.Files) -> tuple[Plan, Among]:
    call, folder = calls[0], folder_of(calls[0])
    among = Among([])
    for path in paths or [""]:
        among.paths.append((path, folder.from_top(path)))
        if path[:1] == "/" and among.working_folder == ".":
            among.working_folder = folder.real_path()
    is_folder = [
        files.is_folder(name_of(path)) for _, path in among.paths[: 1 if call.program == "rg" else None]
    ]
    rest = _read_rg(call, among) if call.program == "rg" else _read_grep(call, among, is_folder)
    if among.lists:
        if any(name not in _CHANGE_NO_LIST and (name, value) != ("sort", "path") for name, value in rest):
            raise HandOver("the kernel does not have these options with --files")
        plan = make_plan(calls[1:], piped=True)
        return replace(plan, calls=calls, taken=plan.taken + 1), among
    is_named = is_folder[0] or len(paths) > 1
    if call.has("heading", "pretty") and call.has("no-filename"):
        raise HandOver("the kernel does not have this combination of options")
    # With -a a NUL may go down the pipe, and where the next program sees it depends on its buffers.
    later = [] if call.has("text") or ("binary-files", "text") in rest else calls[1:]
    plan = make_plan([replace(call, options=rest), *later], first_input=Input("", in_folder=is_named))
    # A later stage might end grep before it had said so, and with context it adds a separator.
    has_context = any(isinstance(stage, LineFilter) and stage.context for stage in plan.stages)
    among.remarks_on_binary = len(calls) == 1 and call.errors != "merged" and not has_context
    return replace(
        plan, calls=calls, why_not_more=plan.why_not_more or "binary files are read as text"
    ), among


def _read_rg(call: Invocation, among: Among) -> list[tuple[str, str | None]]:
    """Returns the options that do not choose files."""
    rest = []
    for name, value in call.options:
        if name in ("type", "type-not") and value is not None:
            among.types.append((value, name == "type"))
        elif name == "max-depth" and (depth := whole_number(value)) is not None:
            among.max_depth = depth
        # The third -u has binary files searched.
        elif name not in ("glob", "iglob", "unrestricted") or call.options.count(("unrestricted", None)) > 2:
            rest.append((name, value))
    globs = [(glob, name == "iglob") for name in ("glob", "iglob") for glob in call.values(name)]
    if not all(text.isprintable() for text, _ in globs + among.types):
        raise HandOver("a glob or a file type is not plain text")
    among.file_globs = among.folder_globs = globs
    among.lists = call.has("files")
    return rest


def _read_grep(call: Invocation, among: Among, is_folder: list[bool]) -> list[tuple[str, str | None]]:
    if any(is_folder) and not call.has("recursive", "dereference-recursive"):
        raise HandOver("it names a folder, or no file")
    rest = []
    for name, value in call.options:
        if (name, value) in SKIPS_BINARY:
            among.skips_binary = True
        elif name not in ("include", "exclude", "exclude-dir") or value is None:
            rest.append((name, value))
        elif not (_PLAIN_GLOB.fullmatch(value) and all(is_folder)):
            raise HandOver(f"the kernel does not have this use of --{name}")
        elif name != "exclude-dir":
            # A file that no glob matches is searched, unless the first is an --include.
            if name == "exclude" and not among.file_globs:
                among.file_globs.append(("*", False))
            among.file_globs.append((f"!{value}" if name == "exclude" else value, False))
        elif any(fnmatchcase(path, f"*{value}*") for path, _ in among.paths):
            raise HandOver("--exclude-dir may rule out a folder that is named")
        else:
            among.folder_globs.append((f"!{value}", False))
    if among.skips_binary and (call.has("text") or ("binary-files", "text") in rest):
        raise HandOver("the kernel does not have this combination of options")
    return rest
