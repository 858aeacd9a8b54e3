"""Each interface, as a function that uses one feature for one question, the way its users would."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from playwright.sync_api import sync_playwright

import grepseek
from benchmarks.search_server import GREPSEEK, SearchServer
from grepseek.models import DEFAULT_MODEL
from grepseek.text import is_function_word

Use = Callable[[str], object]

EXACT, ASSISTED, FIND, RERANKED, ASK = FEATURES = (
    "A command",
    "An assisted command",
    "`find`",
    "`find`, reranked",
    "`ask`",
)
PROGRAM = Path(sys.executable).with_name("grepseek")

_LAST_KEY = """async (text) => {
  const [box, results] = ["words", "results"].map((id) => document.getElementById(id));
  const drawn = new Promise((resolve) => {
    const observer = new MutationObserver(() => resolve(observer.disconnect()));
    observer.observe(results, { childList: true });
  });
  box.value = text;
  box.dispatchEvent(new Event("input"));
  await drawn;
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}"""


def command_for(question: str) -> str:
    """In the form that the paper's agent writes, with the question's two longest words."""
    words = [word.strip("?,.") for word in question.split() if not is_function_word(word.lower())]
    first, second = map(shlex.quote, (sorted(words, key=len, reverse=True) * 2)[:2])
    return f"rg -i -F -e {first} corpus.jsonl | rg -i -F -e {second} | head -n 5"


@contextmanager
def shell(feature: str, corpus: Path, program: Path = PROGRAM, **variables: str) -> Iterator[Use]:
    def use(question: str) -> None:
        words = {
            EXACT: ["search", command_for(question)],
            ASSISTED: ["search", command_for(question), "--assist"],
            FIND: ["find", question, "--no-rerank"],
            RERANKED: ["find", question],
            ASK: ["ask", question],
        }[feature]
        command = [program, *words, "--corpus", corpus]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True)
        if done.returncode > 1:
            sys.exit(done.stderr.decode())

    yield use


@contextmanager
def python(feature: str, corpus: Path | str) -> Iterator[Use]:
    with grepseek.open_corpus(corpus, watch=True) as opened:
        if feature == ASK:
            yield grepseek.Agent(opened, DEFAULT_MODEL, assist=True, rerank=True).ask
        elif feature in (FIND, RERANKED):
            yield partial(grepseek.find, opened, rerank=feature == RERANKED)
        else:
            yield lambda question: opened.run(command_for(question), assist=feature == ASSISTED)


@contextmanager
def http(feature: str, corpus: Path) -> Iterator[Use]:
    with SearchServer(corpus) as server, python(feature, server.url) as use:
        yield use


@contextmanager
def mcp(feature: str, corpus: Path) -> Iterator[Use]:
    options = {EXACT: ["--exact"], RERANKED: [], ASK: ["--model", DEFAULT_MODEL]}.get(
        feature, ["--no-rerank"]
    )
    arguments = [*GREPSEEK[1:], "mcp", "--corpus", str(corpus), *options]
    server = StdioServerParameters(command=GREPSEEK[0], args=arguments, env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:

        def use(question: str) -> None:
            if feature in (EXACT, ASSISTED):
                result = portal.call(client.call_tool, "shell", {"command": command_for(question)})
            elif feature == ASK:
                result = portal.call(client.call_tool, "ask", {"question": question})
            else:
                result = portal.call(client.call_tool, "find", {"words": question})
            if result.is_error and feature != ASK:  # A question may go unanswered.
                sys.exit(f"{question}: {result.content}")

        yield use


@contextmanager
def page(feature: str, corpus: Path) -> Iterator[Use | None]:
    """In a real Chromium. Its `find` lasts from a question's last key until the results are drawn."""
    if feature not in (FIND, ASK):
        yield None
        return
    command = [*GREPSEEK, "ui", "--corpus", corpus, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui, sync_playwright() as driver:
        try:
            tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            tab.goto(ui.stdout.readline().strip())
            tab.wait_for_selector("#model b", timeout=600_000)

            def ask(question: str) -> None:
                tab.fill("#words", question)
                tab.keyboard.press("Enter")
                tab.wait_for_function("() => document.getElementById('stop').hidden", timeout=600_000)

            yield ask if feature == ASK else partial(tab.evaluate, _LAST_KEY)
        finally:
            ui.terminate()
