"""Writes inventory.json and samples/ anew. It runs only on the release, which `.ci/release` installs:

    .venv-release/bin/python -m tests.release.regenerate

A failing test is never a reason to run it. Adding a sample is.
"""

import argparse
import contextlib
import inspect
import io
import json
import lzma
import os
import pkgutil
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import grepseek
from tests.release import chat, surface
from tests.release.support import (
    HERE,
    INPUTS,
    INVENTORY,
    PLACEHOLDER,
    RUNS,
    SAMPLES,
    child_environment,
    command_of,
    run,
)

RELEASE = "38ae881"
_IN_THE_DOCS = ["grepseek.models.model.Reply"]
# The rest of `agent.rules` is how an episode works inside.
_RULES = ("assist", "brief", "context_tokens", "max_turns", "tool_max_tokens", "tool_timeout")

# The process dies once a given row is on disk, with no clean-up, as under SIGKILL.
_KILLED = """
import os, sys
from grepseek.cli.main import main
from grepseek.evaluation.run_folder import Journal

def append(self, row, append=Journal.append):
    append(self, row)
    if len(self.ids) == 2:
        os._exit(137)

Journal.append = append
main(sys.argv[1:])
"""
_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def check_is_release():
    for path in (package := Path(grepseek.__file__).parent).rglob("*.py"):
        name = f"{RELEASE}:src/grepseek/{path.relative_to(package)}"
        if subprocess.run(["git", "show", name], cwd=HERE, capture_output=True).stdout != path.read_bytes():
            sys.exit(f"{path} is not as in {RELEASE}: run this with .venv-release/bin/python")


def members(thing, names=None):
    """Each public method's parameters, and None for each other attribute."""
    values = {name: getattr(thing, name) for name in names or dir(thing) if not name.startswith("_")}
    return {
        name: surface.parameters(each) if inspect.isroutine(each) else None for name, each in values.items()
    }


def uses(action, flag=None):
    """The ways to give one argument: each choice, and 0 and several values where it takes them."""
    if action.nargs == 0:
        return [flag]
    if action.metavar == "-- VLLM_FLAG":
        return ["-- --x x"]
    values = action.choices or ["x"]
    if action.type not in (None, Path) and flag:
        valid = [text for text in ("0.5", "2", "{}", "0") if converts(action.type, text)]
        values = [valid[0], *{"0"} & set(valid)]
    given = [f"{flag} {value}" if flag else value for value in values]
    return given + [f"{given[0]} y"] * (action.nargs == "+")


def converts(convert, text):
    try:
        convert(text)
    except (ValueError, argparse.ArgumentTypeError):
        return False
    return True


def subcommands(parser):
    found = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    return found[0].choices if found else {}


def commands(words=()):
    """For each command, the shortest lines that it accepts, and what may be added to the first."""
    parser = surface.parser_for(words)
    for word in words:
        parser = subcommands(parser)[word]
    if names := subcommands(parser):
        return {key: value for name in names for key, value in commands((*words, name)).items()}
    groups = [group for group in parser._mutually_exclusive_groups if group.required]
    either = [action for group in groups for action in group._group_actions]
    flags = parser._option_string_actions
    needed, optional, alternatives = [], [], []
    for flag, action in [*((None, each) for each in parser._get_positional_actions()), *flags.items()]:
        if action.dest == "help":
            continue
        ways = uses(action, flag)
        if action in either:
            alternatives += ways
        elif action.required and action.nargs != "*" and (flag is None or flag in action.option_strings):
            needed.append(ways[0])
            optional += ways[1:]
        else:
            optional += ways
    lines = [" ".join([*needed, each]).strip() for each in alternatives or [""]]
    return {" ".join(words): {"needs": lines, "takes": optional}}


def inventory():
    names = sorted(f"grepseek.{name}" for name in grepseek.__all__ if name != "GrepSeekError")
    with surface.search_server() as url, surface.objects(url) as objects:
        objects["local_model"] = grepseek.LocalModel("base")
        return {
            "all": sorted(grepseek.__all__),
            "callables": {
                name: surface.parameters(pkgutil.resolve_name(name))
                for name in names + _IN_THE_DOCS
                if name != "grepseek.Searcher"
            },
            "objects": {
                label: members(each, _RULES if label == "agent.rules" else None)
                for label, each in objects.items()
            },
            "stop_reasons": [reason.value for reason in type(objects["trajectory"].stop_reason)],
            "commands": commands(),
            "routes": surface.routes(url),
            "metrics": [
                name
                for name in surface.metrics(url)
                if name.startswith("grepseek_") and "_created" not in name
            ],
            "mcp": surface.mcp_session("notes")[0],
        }


def compact(sections):
    """JSON with an entry a line."""

    def section(entries):
        if isinstance(entries, list):
            return json.dumps(entries)
        lines = (f"    {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        return "{\n" + ",\n".join(lines) + "\n  }"

    return "{\n" + ",\n".join(f'  "{name}": {section(each)}' for name, each in sections.items()) + "\n}\n"


def write_base_model():
    """A random Llama of under 3,000 parameters, with a token for each byte."""
    import transformers
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({letter: number for number, letter in enumerate(alphabet)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(["<|pad|>", "<|im_start|>", "<|im_end|>"])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|im_end|>", pad_token="<|pad|>", chat_template=_TEMPLATE
    )
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        max_position_embeddings=8192,
        tie_word_embeddings=True,
        initializer_range=0.2,
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    transformers.set_seed(0)
    transformers.LlamaForCausalLM(config).save_pretrained("base")
    tokenizer.save_pretrained("base")


def refusing_the_first(messages):
    return None if chat.subject_of(messages) == "Vantor Bridge" else chat.agent(messages)


def write_run(name):
    is_eval = name.startswith("eval")
    with chat.ChatServer(refusing_the_first if is_eval else chat.teacher) as server:
        command = command_of(name, server.url)
        killed = subprocess.run([sys.executable, "-c", _KILLED, *command], env=child_environment())
        assert killed.returncode == 137, name
        shutil.copytree(name, f"{name}-finished")
        server.script = chat.agent if is_eval else chat.teacher
        assert run(*command, "--out-dir", f"{name}-finished", "--resume") == 0, name


def printed(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert run(*arguments) == 0
    return output.getvalue()


def write_samples():
    write_base_model()
    for name in RUNS:
        write_run(name)
    printed("corpus", "build", "notes", "--out", "documents/corpus.jsonl")
    shutil.copy(next(Path(os.environ["GREPSEEK_CACHE"]).glob("documents/*/manifest.json")), "documents")
    with chat.ChatServer() as server:
        asked = ["ask", chat.QUESTION, "--corpus", "corpus.jsonl", "--base-url", server.url, "--json"]
        Path("trajectory.json").write_text(printed(*asked))
    printed("index", "corpus.jsonl")
    # Nearly all of a small corpus's sketch is zeros.
    Path("corpus.jsonl.sketch.xz").write_bytes(lzma.compress(Path("corpus.jsonl.sketch").read_bytes()))
    Path("corpus.jsonl.sketch").unlink()


def is_stored(path):
    """Leaves out what no version reads, and the weights that no test does."""
    unread = path.suffix == ".png" or path.name in ("README.md", "training_args.bin", ".lock")
    spare = path.match("grpo-finished/model/*") or path.parts[:2] in (
        ("sft-finished", "checkpoints"),
        ("grpo-finished", "checkpoints"),
    )
    return path.is_file() and not (unread or spare or (INPUTS / path).exists())


def store(folder):
    shutil.rmtree(SAMPLES, ignore_errors=True)
    for path in filter(is_stored, Path().rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".json":
            content = content.replace(os.fsencode(folder), PLACEHOLDER)
        for private in (folder.parent, sys.prefix, HERE):
            assert os.fsencode(private) not in content, f"{path} names {private}"
        (SAMPLES / path).parent.mkdir(parents=True, exist_ok=True)
        (SAMPLES / path).write_bytes(content)


def main():
    check_is_release()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve() / "samples"
        os.environ.update(GREPSEEK_CACHE=f"{temporary}/cache", HF_HUB_OFFLINE="1")
        with contextlib.chdir(shutil.copytree(INPUTS, folder)):
            write_samples()
            store(folder)
            INVENTORY.write_text(compact(inventory()))


if __name__ == "__main__":
    main()
