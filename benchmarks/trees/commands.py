"""Varied commands for a tree, made from its own text."""

import random
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

# Each form, and how many of 200 commands have it.
FORMS = {
    "A word": {
        "rg -n -F {word}": 20,
        "rg -n -w {word}": 8,
        "rg -i {word} | head -n 20": 10,
        "rg -l {word}": 12,
        "rg -c {word}": 6,
        "rg -n -C 2 {word} | head -n 60": 10,
        "rg {absent}": 5,
    },
    "A phrase": {
        "rg -n -F {phrase}": 16,
        "rg -n -i -F {phrase}": 10,
        "rg -n -A 3 -F {phrase}": 8,
        "rg -F {word} | rg -i -F {other} | head -n 5": 8,
    },
    "A regex with some text": {
        "rg -n '{word}|{other}'": 8,
        "rg -n '{word}.*{other}'": 6,
        r"rg -o '\w*{word}\w*' -I | sort | uniq -c | sort -rn | head": 5,
    },
    "A regex with no text": {
        r"rg -n '\b[0-9]{{{digits}}}\b' | head -n 20": 2,
        "rg -c '[A-Z]{{{digits}}}'": 2,
    },
    "Some of the files": {
        "rg -n -g '*{suffix}' {word}": 8,
        "rg -n -t {type} -F {phrase}": 6,
        "rg -n -i {word} {folder}": 10,
        "rg -n {word} {folder}/*{suffix}": 4,
        "rg -l -g '!{top}' {word}": 4,
    },
    "`rg --files`": {"rg --files -g '*{stem}*'": 3, "rg --files | rg -i -F -e {stem} | head": 3},
    "`grep -r`": {
        "grep -rn {word} .": 4,
        "grep -rl {word} .": 3,
        "grep -rnF --include='*{suffix}' {phrase} .": 5,
    },
    "Reading a file": {"cat {file}": 4, "head -n 40 {file}": 4, "sed -n '20,80p' {file}": 6},
}
_TYPES = {".md": "md", ".py": "py", ".h": "c"}
_WORD = re.compile(r"[A-Za-z]\w{5,}", re.ASCII)
_PHRASE = re.compile(r"\b[A-Za-z]\w{3,}\W\w+\W\w+", re.ASCII)
_PLAIN_NAME = re.compile(r"\w[\w./-]*/\w[\w.-]*", re.ASCII)


def make_commands(root: Path, names: Sequence[str]) -> dict[str, str]:
    """Each command, and its kind. A word is drawn from the distinct words of a file that is drawn first."""
    rng, commands = random.Random(0), dict[str, str]()
    paths = [Path(name) for name in names if Path(name).suffix in _TYPES and _PLAIN_NAME.fullmatch(name)]
    for kind, forms in FORMS.items():
        for form, count in forms.items():
            wanted = len(commands) + count
            while len(commands) < wanted:
                text = (root / (path := rng.choice(paths))).read_text(errors="replace")
                words, phrases = sorted(set(_WORD.findall(text))), _PHRASE.findall(text.replace("\n", "\n\n"))
                if len(words) > 1 and phrases:
                    word, other = rng.sample(words, 2)
                    command = form.format(
                        word=word,
                        other=other,
                        absent=word + other[::-1],
                        phrase=shlex.quote(rng.choice(phrases)),
                        digits=rng.randint(10, 20),
                        file=path,
                        folder=path.parent,
                        top=path.parts[0],
                        stem=path.stem[:8],
                        suffix=path.suffix,
                        type=_TYPES[path.suffix],
                    )
                    commands[command] = kind
    return commands
