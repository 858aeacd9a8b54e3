"""Reads a stage's options the way its program does."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from grepseek.search.command.parsing import Errors, Stage

if TYPE_CHECKING:
    from grepseek.search.tree.names import WorkingFolder

TAKE_ONLY_WORDS = ("echo", "printf", "pwd", "true")
"""These open no file, whatever their arguments are."""

# Each entry is an option's spellings, canonical name last. "=" takes a value; "?" may, if attached.
# GNU programs accept any unambiguous start of a long option, so their long options are all here.
# For rg it is enough to have every option that takes a value, and those that we act on.
_SPECS = {
    "rg": """e,regexp= f,file= pre= pre-glob= dfa-size-limit= E,encoding= engine= m,max-count=
        regex-size-limit= j,threads= g,glob= iglob= ignore-file= d,maxdepth,max-depth= max-filesize=
        t,type= T,type-not= type-add= type-clear= A,after-context= B,before-context= color= colors=
        C,context= context-separator= field-context-separator= field-match-separator= hostname-bin=
        hyperlink-format= M,max-columns= path-separator= r,replace= sort= sortr= generate=
        F,fixed-strings i,ignore-case s,case-sensitive S,smart-case w,word-regexp x,line-regexp
        v,invert-match c,count n,line-number N,no-line-number o,only-matching I,no-filename no-heading
        no-config line-buffered no-messages z,search-zip L,follow files type-list debug trace
        H,with-filename l,files-with-matches count-matches q,quiet a,text heading p,pretty
        max-columns-preview no-max-columns-preview .,hidden no-ignore u,unrestricted""",
    "grep": """E,extended-regexp F,fixed-regexp,fixed-strings G,basic-regexp P,perl-regexp e,regexp=
        f,file= y,i,ignore-case no-ignore-case w,word-regexp x,line-regexp z,null-data s,no-messages
        v,invert-match V,version help m,max-count= b,byte-offset n,line-number line-buffered
        H,with-filename h,no-filename label= o,only-matching q,silent,quiet binary-files= a,text
        d,directories= D,devices= r,recursive R,dereference-recursive include= exclude= exclude-from=
        exclude-dir= L,files-without-match l,files-with-matches c,count T,initial-tab Z,null
        B,before-context= A,after-context= C,context= group-separator= no-group-separator colour,color?
        U,binary X,matcher= unix-byte-offsets""",
    "sed": """n,silent,quiet debug e,expression= f,file= follow-symlinks i,in-place? l,line-length= posix
        r,E,regexp-extended s,separate sandbox u,unbuffered z,zero-terminated,null-data help version""",
    "awk": "F,field-separator= v,assign=",
    "head": "c,bytes= n,lines= q,silent,quiet v,verbose z,zero-terminated help version",
    "tail": """c,bytes= n,lines= q,silent,quiet v,verbose z,zero-terminated help version F,f,follow? retry
        max-unchanged-stats= pid= s,sleep-interval=""",
    "cat": "show-all number-nonblank show-ends number squeeze-blank show-tabs show-nonprinting help version",
    "ls": """all almost-all author escape block-size= ignore-backups color? directory dired classify?
        file-type format= full-time group-directories-first no-group human-readable si dereference
        dereference-command-line dereference-command-line-symlink-to-dir hide= hyperlink? indicator-style=
        inode I,ignore= kibibytes numeric-uid-gid literal hide-control-chars show-control-chars quote-name
        quoting-style= reverse recursive size sort= time= time-style= T,tabsize= w,width= context zero
        help version""",
    "wc": "c,bytes m,chars l,lines files0-from= L,max-line-length w,words total= help version",
    "sort": """b,ignore-leading-blanks d,dictionary-order f,ignore-case g,general-numeric-sort
        i,ignore-nonprinting M,month-sort h,human-numeric-sort n,numeric-sort R,random-sort random-source=
        r,reverse sort= V,version-sort batch-size= c,C check? compress-program= debug files0-from= k,key=
        m,merge o,output= s,stable S,buffer-size= t,field-separator= T,temporary-directory= parallel=
        u,unique z,zero-terminated help version""",
    "cut": """b,bytes= c,characters= d,delimiter= f,fields= complement s,only-delimited output-delimiter=
        z,zero-terminated help version""",
    "uniq": """c,count d,repeated all-repeated? f,skip-fields= group? i,ignore-case s,skip-chars= u,unique
        z,zero-terminated w,check-chars= help version""",
    "tr": "complement delete squeeze-repeats truncate-set1 help version",
    "nl": """b,body-numbering= d,section-delimiter= f,footer-numbering= h,header-numbering= i,line-increment=
        l,join-blank-lines= n,number-format= p,no-renumber s,number-separator= v,starting-line-number=
        w,number-width= help version""",
    "xargs": "0,null d,delimiter= I= n,max-args= P,max-procs= r,no-run-if-empty",
    "cd": "",
}
_WAYS_WITH_FOLDERS = ("directories", "recursive", "dereference-recursive")
# `head -5` and `tail -5c`, where the letter is a unit and takes no value.
_OLD_STYLE_COUNT = re.compile(r"-([0-9]+)([a-zA-Z]*)")


def _table(spec: str) -> dict[str, tuple[str, str]]:
    """Map "-e" and "--regexp" to ("regexp", "=")."""
    table = {}
    for entry in spec.split():
        names = entry.rstrip("=?")
        for name in names.split(","):
            table["-" * min(len(name), 2) + name] = (names.rpartition(",")[2], entry[len(names) :])
    return table


_TABLES = {program: _table(spec) for program, spec in _SPECS.items()}


@dataclass(slots=True)
class Invocation:
    """A stage, with its options told apart from its operands."""

    program: str
    options: list[tuple[str, str | None]] = field(default_factory=list)
    """Canonical names, in order. An option that is not in the table keeps its dashes."""
    option_words: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    broken: bool = False
    """An option lacks its value or has one too many, so the program will only complain."""
    stdin: str | None = None
    errors: Errors = "shown"
    folder: "WorkingFolder | None" = None
    """Where it runs, if it is a command on a folder."""

    def values(self, name: str) -> list[str]:
        return [value for found, value in self.options if found == name and value is not None]

    def has(self, *names: str) -> bool:
        for name, _ in self.options:  # noqa: SIM110 (each command asks ten times, and `any` is slower)
            if name in names:
                return True
        return False


def read_options(stage: Stage, folder: "WorkingFolder | None" = None) -> Invocation:
    program, *words = stage.argv
    call = Invocation(program, [], [], [], False, stage.stdin, stage.errors, folder)
    if program == "find" or program in TAKE_ONLY_WORDS:  # find's arguments are an expression
        call.operands = words
        return call
    if program in ("head", "tail") and words and (count := _OLD_STYLE_COUNT.fullmatch(words[0])):
        call.option_words.append(words.pop(0))
        call.options.append(("lines", count[1]))
        call.options += [("follow" if letter == "f" else "-" + letter, None) for letter in count[2]]
    while words:
        word = words.pop(0)
        if word == "--":
            break
        if word == "-" or not word.startswith("-"):
            call.operands.append(word)
            if program in ("awk", "tr", "xargs"):  # these stop reading options at the first operand
                break
            continue
        call.option_words.append(word)
        waiting = _read_long(call, word) if word.startswith("--") else _read_short(call, word)
        if waiting and words:
            call.option_words.append(words[0])
            call.options.append((waiting, words.pop(0)))
        elif waiting:
            call.options.append((waiting, None))
            call.broken = True
    call.operands += words
    return call


def is_built_in(call: Invocation) -> bool:
    """Whether it needs no program. The real `echo` is left to read its own options."""
    if call.program == "echo":
        return not (call.operands and re.fullmatch("-[neE]+", call.operands[0]))
    return call.program in ("cd", "pwd", "true")


def is_recursive_grep(call: Invocation) -> bool:
    ways = [value or "recurse" for name, value in call.options if name in _WAYS_WITH_FOLDERS]
    return call.program == "grep" and "".join(ways[-1:]).startswith("rec")


def _read_long(call: Invocation, word: str) -> str | None:
    """Record the option, or return its name if its value is the next word."""
    table = _TABLES[call.program]
    spelled, equals, value = word.partition("=")
    meanings = {table[spelled]} if spelled in table else set()
    if not meanings and call.program != "rg":
        meanings = {meaning for known, meaning in table.items() if known.startswith(spelled)}
    name, takes = meanings.pop() if len(meanings) == 1 else (spelled, "?")
    if takes == "=" and not equals:
        return name
    call.options.append((name, value if equals else None))
    call.broken |= bool(equals) and not takes
    return None


def _read_short(call: Invocation, word: str) -> str | None:
    for end, letter in enumerate(word[1:], 2):
        name, takes = _TABLES[call.program].get("-" + letter, ("-" + letter, ""))
        if takes == "=":
            if end == len(word):
                return name
            # Only rg reads -e=x as -e x.
            call.options.append((name, word[end:].removeprefix("=" if call.program == "rg" else "")))
            break
        call.options.append((name, None))
    return None


def whole_number(text: str | None) -> int | None:
    """None for anything but plain digits, which each program reads in its own way."""
    return int(text) if text and text.isascii() and text.isdecimal() and len(text) < 19 else None
