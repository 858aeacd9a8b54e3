"""The library's messages name its arguments, and the command line spells them as its flags."""

import ast
import re
from pathlib import Path

import pytest

import grepseek
from grepseek.cli.main import _as_flag, main

SOURCE = Path(grepseek.__file__).parent
LIBRARY = [path for path in SOURCE.rglob("*.py") if not path.is_relative_to(SOURCE / "cli")]
FLAGS = set(re.findall(r'"(--[a-z-]+)"', "".join(path.read_text() for path in SOURCE.glob("cli/**/*.py"))))


def test_one_error_is_spelled_for_python_and_for_the_shell(tmp_path, capsys):
    with pytest.raises(grepseek.GrepSeekError, match=r"^`raw=True` converts nothing.* with `encoding`$"):
        grepseek.open_corpus(tmp_path, raw=True, encoding="cp1252")
    assert main(["search", "ls", "--corpus", str(tmp_path), "--raw", "--encoding", "cp1252"]) == 2
    assert capsys.readouterr().err == "grepseek: --raw converts nothing, so it cannot go with --encoding\n"
    with pytest.raises(grepseek.GrepSeekError, match="`raw=True`"):
        grepseek.open_corpus(tmp_path, raw=True, encoding="cp1252")


def test_every_setting_that_a_message_names_is_an_argument_and_has_a_flag():
    nodes = [node for path in LIBRARY for node in ast.walk(ast.parse(path.read_text()))]
    calls = [
        node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "setting"
    ]
    named = {call.args[0].value for call in calls}
    assert len(named) > 20
    assert named - {node.arg for node in nodes if isinstance(node, ast.arg)} == set()
    assert {_as_flag(name, None) for name in named} - FLAGS == set()
