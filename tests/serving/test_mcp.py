"""The SDK's own client drives `grepseek mcp` in another process."""

import asyncio
import json
import os
import subprocess
import sys
import threading

from mcp import Client, StdioServerParameters

from grepseek import Corpus, open_corpus
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.serving.mcp import build_server
from grepseek.serving.mcp_text import MOST_BYTES
from tests.folders import pdf, write_folder
from tests.scripted import Held, ScriptedServer, answer, call

COMMAND = [sys.executable, "-m", "grepseek", "mcp"]


def session(server, talk):
    """Give `talk` the tools by name, and a function that calls one and returns (failed, text)."""
    if isinstance(server, list):
        arguments = [*COMMAND[1:], *map(str, server)]
        server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))

    async def run():
        async with Client(server) as client:

            async def use(name, **arguments):
                result = await client.call_tool(name, arguments)
                return result.is_error, result.content[0].text

            await talk({tool.name: tool for tool in (await client.list_tools()).tools}, use)

    asyncio.run(run())


def test_a_folder_is_searched_read_and_asked(tmp_path):
    files = {
        "a.md": "word " * 9000,
        'my "plan".pdf': pdf(["First."], ["The café opens in May."]),
        "z.md": "Last",
    }
    folder = write_folder(tmp_path, files)

    async def talk(tools, use):
        assert list(tools) == ["shell", "find", "files", "read", "ask"]
        assert all(tool.annotations.read_only_hint for tool in tools.values())

        _, text = await use("shell", command="rg -F OPENS corpus.jsonl | head -n 3")
        assert text.startswith(
            '[my "plan".pdf#2, page 2] my "plan"\nThe café opens in May.\n[Other spellings'
        )
        _, text = await use("read", id='my "plan".pdf#2', neighbours=2)
        assert text == '[my "plan".pdf#1, page 1] my "plan"\nFirst.\n[page 2]\nThe café opens in May.'

        failed, text = await use("ask", question="When does it open?")
        assert not failed
        assert text.startswith('May\n\nSources:\n- my "plan".pdf, page 2')

        _, text = await use("shell", command="cat corpus.jsonl")
        assert "was cut at" in text
        assert len(text) < MOST_BYTES + 200

        failed, text = await use("shell", command="rg -c fresh corpus.jsonl")
        assert not failed and text.startswith("[no output]\n[A search found nothing.")
        write_folder(folder, {"new.md": "fresh"})
        assert await use("shell", command="rg -c fresh corpus.jsonl") == (False, "1")

        for tool, arguments, cause in [
            ("shell", {"command": "rm corpus.jsonl"}, "'rm' is not available"),
            ("shell", {"command": "rg '(' corpus.jsonl | head"}, "unclosed group"),
            ("read", {"id": "absent"}, "no passage has the id 'absent'"),
            ("read", {"id": "z.md#1", "neighbours": 99}, "less than or equal to 5"),
        ]:
            failed, text = await use(tool, **arguments)
            assert failed
            assert cause in text

    with ScriptedServer([call("rg opens corpus.jsonl"), answer("May")]) as model:
        session(["--corpus", folder, "--base-url", model.url], talk)


def test_ask_reports_its_searches_and_hangs_up_on_the_model_when_it_is_cancelled():
    held, reports = Held(), []

    async def run(server):
        searched = asyncio.Event()

        async def on_progress(progress, _, message):
            reports.append((progress, message))
            if "rg Utzon" in message:
                searched.set()

        async with Client(server) as client:
            asking = client.call_tool("ask", {"question": "Who?"}, progress_callback=on_progress)
            asking = asyncio.create_task(asking)
            await asyncio.wait_for(searched.wait(), 600)
            assert await asyncio.to_thread(held.reached.wait, 600)
            asking.cancel()
            assert await asyncio.to_thread(held.hung_up.wait, 600)
            assert not (await client.call_tool("shell", {"command": "ls"})).is_error

    with ScriptedServer([call("rg Utzon corpus.jsonl"), held]) as model:
        options = ["--corpus", str(DEMO_CORPUS), "--base-url", model.url, "--no-rerank"]
        asyncio.run(
            run(StdioServerParameters(command=COMMAND[0], args=COMMAND[1:] + options, env=dict(os.environ)))
        )
    assert [progress for progress, _ in reports] == list(range(len(reports)))


def test_raw_files_are_searched_while_the_model_is_down(tmp_path):
    with ScriptedServer([]) as model:
        pass

    async def talk(tools, use):
        assert list(tools) == ["shell", "ask"]
        assert "corpus.jsonl" not in tools["shell"].description
        failed, text = await use("ask", question="Why?")
        assert failed
        assert model.url in text
        assert await use("shell", command="rg -n budget") == (False, "a.md:1:The budget")
        failed, text = await use("shell", command="grep -r lease")
        assert not failed and "b.bin: binary file matches" in text

    write_folder(tmp_path, {"a.md": "The budget", "b.bin": "\0lease"})
    session(["--corpus", tmp_path, "--raw", "--base-url", model.url], talk)


def test_any_corpus_is_read_by_id(tmp_path):
    lines = [{"id": 10, "contents": "x" * 50_000}, {"id": 1, "contents": '"Zürich"\nA city.'}]
    write_folder(tmp_path, {"c.jsonl": "\n".join(json.dumps(line, separators=(",", ":")) for line in lines)})

    async def talk(tools, use):
        assert list(tools) == ["shell", "find", "read"]
        _, text = await use("read", id="1")
        assert text.endswith("bytes]\n\n[id 1] Zürich: A city.")
        assert len(text) < MOST_BYTES

    session(build_server(Corpus(tmp_path / "c.jsonl"), assist=False), talk)


def test_warnings_stay_off_stdout(tmp_path):
    write_folder(tmp_path, {"a.md": "text", "b.txt": b"\xff"})
    done = subprocess.run([*COMMAND, "--corpus", tmp_path], input=b"", capture_output=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, b"")
    assert b"not read: b.txt" in done.stderr


def test_files_are_listed_outlined_read_and_searched_without_ripgrep(tmp_path, monkeypatch):
    monkeypatch.setattr("grepseek.search.sandbox.workspace.search_path", lambda: "/absent")
    words = " ".join(f"w{number}." for number in range(5000))
    files = {
        "docs/a.md": f"# Guide\n## Pumps\nA pump.\n### Seals\n{words}",
        "docs/b.pdf": pdf(["One."], ["Another pump."]),
        "c.py": "import os\n\n\ndef pump():\n    return 1\n",
    }

    async def talk(tools, use):
        assert await use("files") == (False, "c.py\ndocs/a.md\ndocs/b.pdf")
        assert await use("files", path="docs") == (False, "docs/a.md\ndocs/b.pdf")
        assert (await use("files", path="a.md"))[1].endswith("\nPumps (line 3)\n Seals (line 5)")
        assert (await use("files", path="c.py"))[1].endswith("\ndef pump(): (line 4)")
        assert await use("read", file="c.py", lines="4-9") == (
            False,
            "[c.py#1, line 4]\n4: def pump():\n5:     return 1",
        )
        assert await use("read", file="docs/b.pdf", page=2) == (
            False,
            "[docs/b.pdf#2, page 2] b\nAnother pump.",
        )
        assert "A pump." in (await use("read", id="docs/a.md#2"))[1]

        _, text = await use("read", file="docs/a.md", lines=5)
        shown = [word for word in text.split() if word[0] == "w"]
        assert shown == words.split()[: len(shown)]
        _, text = await use("read", id=text.rpartition(" ")[2].removesuffix(".]"), neighbours=0)
        assert f"w{len(shown)}." in text

        for paths in (["docs/b.pdf"], "*.pdf"):
            _, text = await use("shell", command="rg -F pump corpus.jsonl | head", paths=paths)
            assert text == "[docs/b.pdf#2, page 2] b\nAnother pump."
        for tool, arguments, cause in [
            (
                "shell",
                {"command": "rg pump corpus.jsonl", "paths": ["docs/d.pdf"]},
                "the nearest are docs/b.pdf",
            ),
            ("read", {"file": "docs/b.pdf", "page": 9}, "its last is at page 2"),
            ("read", {"file": "docs"}, "is 2 files"),
            ("read", {}, "give a `file`"),
            ("shell", {"command": "rg pump", "path": "c.py"}, "has no argument 'path'"),
        ]:
            failed, text = await use(tool, **arguments)
            assert failed and cause in text

    with open_corpus(write_folder(tmp_path, files)) as corpus:
        session(build_server(corpus, assist=True), talk)


def test_the_tools_answer_from_what_is_ready_while_the_documents_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr("grepseek.corpus.documents.document_corpus.PATIENCE", 0)
    monkeypatch.setattr("grepseek.search.documents.store._COMMIT_SECONDS", 0)
    is_halfway, may_finish = threading.Event(), threading.Event()

    def stall(done, total):
        if done == 1:
            is_halfway.set()
            assert may_finish.wait(60)

    async def talk(tools, use):
        assert is_halfway.wait(60)
        for tool, arguments in [
            ("files", {}),
            ("find", {"words": "text"}),
            ("shell", {"command": "rg -n text"}),
        ]:
            failed, text = await use(tool, **arguments)
            assert not failed and "a.md" in text and "b.md" not in text and "Only 1 of 2 files" in text
        failed, text = await use("read", file="b.md")
        assert failed and "Only 1 of 2 files" in text
        monkeypatch.undo()
        may_finish.set()
        assert await use("files") == (False, "a.md\nb.md")

    write_folder(tmp_path, {"a.md": "text", "b.md": "text"})
    with open_corpus(tmp_path, wait=False, on_progress=stall) as corpus:
        server = build_server(corpus, assist=True)
        assert "`files` lists" in server.instructions
        session(server, talk)


def test_find_and_a_question_choose_among_passages(tmp_path):
    files = {
        "a/rent.md": "The lease sets the rent at 900 a month.",
        "b/term.md": "The lease ends on 30 June.",
        "b/pets.md": "No pets are allowed.",
    }

    async def talk(tools, use):
        assert (await use("find", words="when do leases end", top=1))[1].startswith("[b/term.md#1, line 1]")
        assert "term.md" not in (await use("find", words="when do leases end", paths="a"))[1]
        for question, file in [("How much is the rent?", "a/rent.md"), ("When does it end?", "b/term.md")]:
            _, text = await use("shell", command="rg -F lease corpus.jsonl | head -n 1", question=question)
            assert text.startswith(f"[{file}#1")
        _, text = await use("shell", command='find "pet" b; find "rents"')
        assert "pets.md" in text and "rent.md" in text and "term.md" not in text
        assert "find cannot give that" in (await use("shell", command='find "lease" | wc -l'))[1]
        failed, text = await use("find", words="?!")
        assert failed and "no word to find" in text

    with open_corpus(write_folder(tmp_path, files)) as corpus:
        session(build_server(corpus, assist=True), talk)


def test_one_call_has_a_passage_of_each_of_thirteen_reports(tmp_path):
    heading = "Management's discussion and analysis of the financial condition and results of operations"
    filler = "The year was otherwise much like the one before it. " * 7
    text = f"# {heading}\n\n## {heading} again\n\n### {heading} once more\n\n{filler}Revenue was 42. {filler}"
    names = [f"filings/annual/reports/of/the/company/number/{at}/for/the/year/2023.md" for at in range(13)]

    async def talk(tools, use):
        failed, shown = await use("find", words="revenue", per_file=1)
        assert not failed and shown.count("Revenue was 42.") == 13 and len(shown.encode()) < MOST_BYTES
        assert "More files fit" in (await use("find", words="revenue", per_file=1, top=4))[1]

    with open_corpus(write_folder(tmp_path, dict.fromkeys(names, text))) as corpus:
        session(build_server(corpus, assist=True), talk)
