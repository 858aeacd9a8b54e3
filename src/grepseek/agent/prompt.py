"""Our system prompt, written around a look at the corpus."""

from importlib.resources import files
from pathlib import Path

from jinja2 import StrictUndefined, Template

from grepseek.agent.control_tokens import escape_control_tokens
from grepseek.agent.episode import NOT_FOUND
from grepseek.agent.settings import Settings
from grepseek.corpus.browse.files import holds_files
from grepseek.errors import GrepSeekError
from grepseek.search.passage import Passage
from grepseek.search.result import CORPUS_NAME, Searcher, describe

_SAMPLE_BYTES = 256 << 10
_SAMPLE_WIDTH = 200
_FILES_NAMED = 10


def default_system_prompt(searcher: Searcher, settings: Settings) -> str:
    """A prompt for general models. It costs a few commands, so make it once for many questions."""
    corpus = describe(searcher)
    raw, size = corpus.raw, corpus.size
    look = f"find . -type f | head -n {_FILES_NAMED}" if raw else f"head -n 3 {CORPUS_NAME}"
    head = searcher.run(look, max_bytes=_SAMPLE_BYTES).stdout
    lines = [line.strip() for line in head.decode("utf-8-sig", errors="replace").split("\n") if line.strip()]
    samples = [line if len(line) <= _SAMPLE_WIDTH else f"{line[:_SAMPLE_WIDTH]}..." for line in lines]
    source = (files("grepseek.agent") / "prompts" / "system.jinja").read_text(encoding="utf-8")
    template = Template(source, undefined=StrictUndefined, trim_blocks=True)
    prompt: str = template.render(
        raw=raw,
        size=None if size is None else _readable_size(size),
        samples=list(map(escape_control_tokens, samples)),
        titled=bool(lines and Passage.parse(lines[0]).title),
        escaped=head.isascii() and head.startswith(b"{"),
        assist=settings.assist,
        browses=may_browse(searcher, settings),
        finds=settings.guided and may_find(searcher, settings),
        cite=settings.cite,
        not_found=NOT_FOUND,
        native=settings.tool_format == "native",
        searches=settings.max_turns - 1,
    )
    return prompt


def may_browse(searcher: Searcher, settings: Settings) -> bool:
    """Whether the model can list, outline and read files. A trained one has not learnt to."""
    return settings.guided and holds_files(searcher)


def may_find(searcher: Searcher, settings: Settings) -> bool:
    """Whether the model can search in plain words."""
    return settings.assist and not describe(searcher).raw


def read_system_prompt(path: Path) -> str:
    try:
        prompt = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise GrepSeekError(f"cannot read the system prompt {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise GrepSeekError(f"the system prompt {path} is not UTF-8: save it in that encoding") from error
    if not prompt.strip():
        raise GrepSeekError(f"the system prompt {path} is empty")
    return prompt


def _readable_size(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} bytes"
