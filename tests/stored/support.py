"""The commands that wrote the samples, and what the tests need to run them again."""

import json
import os
import shlex
import shutil
import sys
from importlib.metadata import entry_points
from pathlib import Path
from unittest import mock

from tests.training.questions.town import write_documents

HERE = Path(__file__).parent
COMMITS = ("38ae881", "baac04b")
PLACEHOLDER = b"@FOLDER@"
"""Stands in the samples for the folder that they were written in."""
PREDICTIONS = "questions/predictions.jsonl"

# Git keeps no times, and a run over a raw folder knows it by them. So the inputs have this time both when
# the samples are written and when they are unpacked.
_TIME_OF_INPUTS = 1_700_000_000
_TIME_OF_RUNS = _TIME_OF_INPUTS + 3600

_ASKING = "--input questions.jsonl --parallel 1"
_LINES = f"{_ASKING} --corpus corpus.jsonl"
_ADAPT = "train adapt --corpus town --model base --recipe adapt.toml --count 8 --parallel 1"
# Most leave the prompt and the sampling to the defaults, since those are what may change.
RUNS = {
    # Written by 38ae881.
    "eval-exact": f"eval {_LINES}",
    "eval-assisted": f"eval {_LINES} --assist",
    "eval-chosen": f"eval {_LINES} --assist --brief --model scripted "
    "--system-prompt prompt.txt --tokenizer base --temperature 0.2 --top-p 0.9 --max-tokens-per-turn 77 "
    "--max-assistant-turns 2 --tool-max-tokens 60 --tool-timeout 30 --context-tokens 4000",
    "eval-recut": f"eval {_ASKING} --corpus landmarks",
    "coldstart-labels": f"coldstart {_LINES} --tutor labels",
    "coldstart-brief": f"coldstart {_LINES} --tutor labels --assist --brief --head 1 "
    "--system-prompt prompt.txt",
    "coldstart-llm": f"""coldstart {_LINES} --tutor llm --assist --extra-body '{{"temperature": 0.3}}'""",
    "sft": "train sft --recipe sft.toml --model base --input coldstart-brief-finished",
    "grpo": "train grpo --recipe grpo.toml --model base --input questions.jsonl --corpus corpus.jsonl "
    "--assist",
    # Written by baac04b.
    "eval-documents": f"eval {_ASKING} --corpus archive --assist",
    "eval-raw": f"eval {_ASKING} --corpus landmarks --raw",
    "eval-lines": f"eval {_LINES}",
    "coldstart": f"coldstart {_ASKING} --corpus landmarks --tutor labels --assist",
    "questions": "corpus questions --corpus town --count 12 --test-share 0.25 --seed 3 --parallel 1",
    "adapt-in-coldstart": _ADAPT,
    "adapt-in-sft": f"{_ADAPT} --set 'episode.system_prompt=Look it up, then say it.'",
}


def command_of(name, url=None):
    return [*shlex.split(RUNS[name]), "--out-dir", name, *(["--base-url", url] if url else [])]


def run(*arguments):
    """The status of the installed command. It runs in this process, so that PyTorch is imported only once."""
    [script] = entry_points(group="console_scripts", name="grepseek-python")
    with mock.patch.object(sys, "argv", ["grepseek", *map(str, arguments)]):
        return script.load()()


def lay_out_inputs(folder):
    shutil.copytree(HERE / "inputs", folder, dirs_exist_ok=True)
    write_documents(folder / "town")
    _set_times(folder.rglob("*"), _TIME_OF_INPUTS)
    return folder


def unpack(folder):
    """Copy the inputs and the samples, as if they had been written in `folder`."""
    inputs = set(lay_out_inputs(folder).rglob("*"))
    for commit in COMMITS:
        shutil.copytree(HERE / commit, folder, dirs_exist_ok=True)
    samples = set(folder.rglob("*")) - inputs
    for path in samples:
        if path.suffix == ".json":
            path.write_bytes(path.read_bytes().replace(PLACEHOLDER, os.fsencode(folder)))
    _set_times(samples, _TIME_OF_RUNS)
    return folder


def _set_times(paths, seconds):
    for path in paths:
        os.utime(path, (seconds, seconds))


def contents_of(folder, *patterns):
    """The bytes of each file that a pattern matches. Every pattern must match one."""
    found = [sorted(Path(folder).glob(pattern)) for pattern in patterns]
    assert all(found), f"{folder} lacks one of {patterns}"
    return {str(path.relative_to(folder)): path.read_bytes() for paths in found for path in paths}


def read_json(path):
    return json.loads(Path(path).read_bytes())


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def settings_of(name):
    return read_json(f"{name}/run.json")["settings"]


def losses(old, new, at=""):
    """The fields of `old` that `new` lacks or has changed. It may add others."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{at}.{key} is gone" for key in old if key not in new]
        return gone + [
            loss for key in old if key in new for loss in losses(old[key], new[key], f"{at}.{key}")
        ]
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
