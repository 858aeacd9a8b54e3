"""The commands that wrote the samples, and what the tests need to run them again."""

import json
import os
import shlex
import shutil
import sys
from importlib.metadata import entry_points
from pathlib import Path
from unittest import mock

import grepseek

HERE = Path(__file__).parent
INPUTS, SAMPLES, INVENTORY = HERE / "inputs", HERE / "samples", HERE / "inventory.json"
PLACEHOLDER = b"@FOLDER@"
"""Stands in the samples for the folder that they were written in."""
GREPSEEK = [sys.executable, "-m", "grepseek"]

_DATA = "--input questions.jsonl --corpus corpus.jsonl"
# samples/NAME is each of these as a kill left it, and samples/NAME-finished as the release went on to
# finish it. Most leave the prompt and the sampling to the defaults, since those are what may change.
RUNS = {
    "eval-exact": f"eval {_DATA} --parallel 1 --base-url {{url}}",
    "eval-assisted": f"eval {_DATA} --parallel 1 --base-url {{url}} --assist",
    "eval-chosen": f"eval {_DATA} --parallel 1 --base-url {{url}} --assist --brief --model scripted "
    "--system-prompt prompt.txt --tokenizer base --temperature 0.2 --top-p 0.9 --max-tokens-per-turn 77 "
    "--max-assistant-turns 2 --tool-max-tokens 60 --tool-timeout 30 --context-tokens 4000",
    "coldstart-labels": f"coldstart {_DATA} --parallel 1 --tutor labels",
    "coldstart-brief": f"coldstart {_DATA} --parallel 1 --tutor labels --assist --brief --head 1 "
    "--system-prompt prompt.txt",
    "coldstart-llm": f"coldstart {_DATA} --parallel 1 --tutor llm --assist --base-url {{url}} "
    """--extra-body '{"temperature": 0.3}'""",
    "sft": "train sft --recipe sft.toml --model base --input coldstart-brief-finished",
    "grpo": f"train grpo --recipe grpo.toml --model base {_DATA} --assist",
}


def command_of(name, url=""):
    return [*shlex.split(RUNS[name].replace("{url}", url)), "--out-dir", name]


def run(*arguments):
    """The status of the installed command. It runs in this process, so that PyTorch is imported only once."""
    [script] = entry_points(group="console_scripts", name="grepseek")
    with mock.patch.object(sys, "argv", ["grepseek", *map(str, arguments)]):
        return script.load()()


def child_environment(**variables):
    """A child must import the grepseek that is under test, from whatever folder it starts in."""
    return {**os.environ, "PYTHONPATH": str(Path(grepseek.__file__).parents[1]), **variables}


def unpack(folder):
    """Copy the inputs and the samples, as if the release had written them in `folder`."""
    for source in (INPUTS, SAMPLES):
        shutil.copytree(source, folder, dirs_exist_ok=True)
    for path in folder.rglob("*.json"):
        path.write_bytes(path.read_bytes().replace(PLACEHOLDER, os.fsencode(folder)))
    return folder


def read_json(path):
    return json.loads(Path(path).read_bytes())


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def settings_of(name):
    return read_json(SAMPLES / name / "run.json")["settings"]


def losses(old, new, at=""):
    """The fields of `old` that `new` lacks or has changed. It may add others."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{at}.{key} is gone" for key in old if key not in new]
        return gone + [
            loss for key in old if key in new for loss in losses(old[key], new[key], f"{at}.{key}")
        ]
    if at.endswith(".required"):
        return [f"{at} now has {name!r}" for name in new if name not in old]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [
            loss for index in range(len(old)) for loss in losses(old[index], new[index], f"{at}[{index}]")
        ]
    return [] if old == new else [f"{at} was {old!r} and is {new!r}"]


def steady(value):
    """With None for what two runs need not share: times, resampled intervals and the format's number."""
    if isinstance(value, list):
        return [steady(each) for each in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("timing"), dict):
        value = value | {"timing": dict.fromkeys(value["timing"])}
    varies = ("_s", "_interval", "format_version")
    return {key: None if key.endswith(varies) else steady(each) for key, each in value.items()}
