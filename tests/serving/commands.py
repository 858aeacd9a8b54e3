"""Checks that any Searcher must pass to stand in for a local corpus."""

import asyncio
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

from mcp import Client, StdioServerParameters

from benchmarks.search_server import GREPSEEK
from grepseek import Corpus, find
from tests.oracle import oracle, outcome, read_commands
from tests.scripted import ScriptedServer, answer, call


def shared_commands(shared):
    folder = shared / "commands"
    commands = [line for name in ("agent", "mixed", "edge") for line in read_commands(folder / f"{name}.txt")]
    return list(dict.fromkeys(commands + evidence_commands(shared)))


def evidence_commands(shared):
    lines = (shared / "commands" / "evidence.jsonl").read_text().splitlines()
    return [json.loads(line)["command"] for line in lines]


def oracle_outcomes(commands, folder):
    with ThreadPoolExecutor(4) as threads:
        return dict(
            zip(commands, threads.map(lambda command: oracle(command, folder), commands), strict=True)
        )


def check_outcomes(run, expected):
    with ThreadPoolExecutor(8) as threads:
        for command, result in zip(expected, threads.map(run, expected), strict=True):
            assert outcome(result) == expected[command], f"{command} ({result.explanation})"


def check_refusals(searcher, shared, corpus_file):
    with Corpus(corpus_file) as local:
        for command in read_commands(shared / "commands" / "refused.txt"):
            result = searcher.run(command)
            assert result.exit_code == -2 and result == local.run(command), command


def check_assisted(searcher, commands, corpus_file):
    with Corpus(corpus_file) as local, ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda command: searcher.run(command, assist=True), commands))
        assert results == [local.run(command, assist=True) for command in commands]
    assert any(result.notice for result in results)


def check_questions(searcher, shared, corpus_file):
    lines = (shared / "commands" / "evidence.jsonl").read_text().splitlines()
    changed = 0
    with Corpus(corpus_file) as local:
        for row in map(json.loads, lines[::20]):
            command, question = row["command"], row["question"]
            results = []
            for focus in ({}, {"question": question}, {"question": question, "shown": row["supporting_ids"]}):
                results.append(searcher.run(command, assist=True, **focus))
                assert results[-1] == local.run(command, assist=True, **focus), (command, focus)
            changed += len({result.stdout for result in results}) == 3
            assert find(searcher, question, rerank=False) == find(local, question, rerank=False), question
        for words in ("Zorblatt of Paris", f"Zorblatt {' '.join(f'qz{n}x' for n in range(70))} Sydney Opera"):
            result = searcher.find(words, top=3)
            assert result == local.find(words, top=3)
            assert result.stdout and result.absent_words[0] == "Zorblatt"
    assert changed > 5


def check_command_line(location, folder):
    """`location` holds the demo corpus. Each command must search it as it would the file."""

    def grepseek(*arguments):
        command = [*GREPSEEK, *map(str, arguments), "--corpus", location]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    question = {
        "id": "1",
        "question": "Who designed the Sydney Opera House?",
        "golden_answers": ["Utzon"],
        "metadata": {"supporting_titles": ["Sydney Opera House"]},
    }
    (folder / "questions.jsonl").write_text(json.dumps(question) + "\n")
    script = [call('rg -F "Sydney Opera House" corpus.jsonl | head -n 3'), answer("It is in the passage.")]
    with ScriptedServer(script) as model:
        assert "Utzon" in grepseek("ask", question["question"], "--base-url", model.url, "--json")
        grepseek("eval", "--input", "questions.jsonl", "--base-url", model.url, "--out-dir", "eval")
    (predictions,) = (folder / "eval").rglob("predictions.jsonl")
    assert "Sydney Opera House" in predictions.read_text() and predictions.read_text().count("Utzon") > 1
    grepseek("coldstart", "--tutor", "labels", "--input", "questions.jsonl", "--out-dir", "cold")
    assert "<answer>" in (folder / "cold" / "sft.jsonl").read_text()
    for backend in ("trl", "verl"):
        arguments = ["--input", "questions.jsonl", "--model", "some/model", "--recipe", "paper", "--dry-run"]
        # The system prompt gives the corpus's format.
        assert "TITLE" in grepseek("train", "grpo", "--backend", backend, *arguments)

    async def search_over_mcp():
        arguments = [*GREPSEEK[1:], "mcp", "--corpus", location]
        server = StdioServerParameters(command=GREPSEEK[0], args=arguments, env=dict(os.environ), cwd=folder)
        async with Client(server) as client:
            return await client.call_tool(
                "shell", {"command": 'rg -F "Opera House" corpus.jsonl | head -n 3'}
            )

    assert "Utzon" in asyncio.run(search_over_mcp()).content[0].text
