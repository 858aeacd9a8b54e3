"""The SDK's own client drives `grepseek mcp` in another process."""

import asyncio
import json
import os
import subprocess
import sys

from mcp import Client, StdioServerParameters

from grepseek import Corpus
from grepseek.serving.mcp import MOST_BYTES, build_server
from tests.folders import pdf, write_folder
from tests.scripted import ScriptedServer, answer, call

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
        assert list(tools) == ["shell", "read", "ask"]
        assert '"file": "a.md"' in tools["shell"].description
        assert all(tool.annotations.read_only_hint for tool in tools.values())

        _, text = await use("shell", command="rg -F OPENS corpus.jsonl | head -n 3")
        found, notice = text.split("\n")
        assert "Other spellings" in notice
        _, text = await use("read", id=json.loads(found)["id"], neighbours=2)
        assert [part.partition("] ")[0][-6:] for part in text.split("\n\n")] == ["page 1", "page 2"]

        failed, text = await use("ask", question="When does it open?")
        assert not failed
        assert text.startswith('May\n\nSources:\n- my "plan".pdf, page 2')

        _, text = await use("shell", command="cat corpus.jsonl")
        assert "was cut at" in text
        assert len(text) < MOST_BYTES + 200

        assert await use("shell", command="rg -c fresh corpus.jsonl") == (False, "[no output]")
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

    session(
        ["--corpus", write_folder(tmp_path, {"a.md": "The budget"}), "--raw", "--base-url", model.url], talk
    )


def test_any_corpus_is_read_by_id(tmp_path):
    lines = [{"id": 10, "contents": "x" * 50_000}, {"id": 1, "contents": '"Zürich"\nA city.'}]
    write_folder(tmp_path, {"c.jsonl": "\n".join(json.dumps(line, separators=(",", ":")) for line in lines)})

    async def talk(tools, use):
        assert list(tools) == ["shell", "read"]
        _, text = await use("read", id="1")
        assert text.endswith("bytes]\n\n[id 1] Zürich: A city.")
        assert len(text) < MOST_BYTES

    session(build_server(Corpus(tmp_path / "c.jsonl"), assist=False), talk)


def test_warnings_stay_off_stdout(tmp_path):
    write_folder(tmp_path, {"a.md": "text", "b.txt": b"\xff"})
    done = subprocess.run([*COMMAND, "--corpus", tmp_path], input=b"", capture_output=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, b"")
    assert b"not read: b.txt" in done.stderr
