"""The commands that wrote the samples, and what the tests need to run them again."""

import os
import shlex
import shutil
from pathlib import Path

from tests.release import chat, support as first
from tests.training.questions.town import write_documents

HERE = Path(__file__).parent
INPUTS = HERE / "inputs"
RELEASE, FIRST_RELEASE = "baac04b", "38ae881"
PREDICTIONS = "questions/predictions.jsonl"

# Git keeps no times, and a run over a raw folder knows it by them. So the inputs have this time both when
# the samples are written and when they are unpacked.
_TIME_OF_INPUTS = 1_700_000_000
_TIME_OF_RUNS = _TIME_OF_INPUTS + 3600

_ASKING = "--input questions.jsonl --parallel 1"
_ADAPT = "train adapt --corpus town --model base --recipe adapt.toml --count 8 --parallel 1"
RUNS = {
    "eval-documents": f"eval {_ASKING} --corpus archive --assist",
    "eval-raw": f"eval {_ASKING} --corpus landmarks --raw",
    "eval-lines": f"eval {_ASKING} --corpus corpus.jsonl",
    "eval-recut": f"eval {_ASKING} --corpus landmarks",
    "coldstart": f"coldstart {_ASKING} --corpus landmarks --tutor labels --assist",
    "questions": "corpus questions --corpus town --count 12 --test-share 0.25 --seed 3 --parallel 1",
    "adapt-in-coldstart": _ADAPT,
    "adapt-in-sft": f"{_ADAPT} --set 'episode.system_prompt=Look it up, then say it.'",
}


def command_of(name, url=None):
    return [*shlex.split(RUNS[name]), "--out-dir", name, *(["--base-url", url] if url else [])]


def raw_agent(messages):
    """A raw folder has no corpus.jsonl, so this one searches the folder itself."""
    return chat.agent(messages).replace(" corpus.jsonl", "")


def lay_out_inputs(folder):
    for source in (first.INPUTS, INPUTS):
        shutil.copytree(source, folder, dirs_exist_ok=True)
    shutil.copytree(first.SAMPLES / "base", folder / "base")
    write_documents(folder / "town")
    _set_times(folder.rglob("*"), _TIME_OF_INPUTS)
    return folder


def unpack(folder):
    """Copy the inputs and the samples, as if the releases had written them in `folder`."""
    inputs = set(lay_out_inputs(folder).rglob("*"))
    for release in (RELEASE, FIRST_RELEASE):
        shutil.copytree(HERE / release, folder, dirs_exist_ok=True)
    samples = set(folder.rglob("*")) - inputs
    for path in samples:
        if path.suffix == ".json":
            path.write_bytes(path.read_bytes().replace(first.PLACEHOLDER, os.fsencode(folder)))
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
