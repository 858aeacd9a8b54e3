"""An invented world of people, towns and guilds, with questions of one and two hops.

Each split has entities of its own, and no fact links two splits. Only the syllables are shared.
"""

import json
import random
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

OPENINGS = ["".join(letters) for letters in product("BDGKMPST", "aeiou", "lr")]
ENDINGS = ["".join(letters) for letters in product("bdgmptvz", "aeiou", "kx")]

SYNONYMS = {"birthplace": "hometown", "employer": "workplace", "emblem": "symbol", "festival": "holiday"}
"""A question names a relation as the corpus does, or by its synonym.

The cold start uses synonyms at random, so SFT can only learn to guess at them and the rest is left to
GRPO. Had SFT never seen them, the model would be sure of one wrong meaning, and would never try another.
"""

# Each kind, and the kind that each of its relations leads to. The corpus has them in this order,
# so the first line that holds a name is that entity's own.
_KINDS = {
    "emblem": {},
    "festival": {},
    "town": {"emblem": "emblem", "festival": "festival"},
    "guild": {"emblem": "emblem", "festival": "festival"},
    "person": {"birthplace": "town", "employer": "guild"},
}
# A kind has 16 openings and 16 endings of its own, which make 256 names.
_SPLITS = {"train": slice(0, 160), "validation": slice(160, 208), "test": slice(208, 256)}

Facts = dict[str, dict[str, str]]
Row = dict[str, Any]


def write_world(folder: Path, sizes: dict[str, int], seed: int) -> None:
    """Write corpus.jsonl, and as many questions as `sizes` gives for coldstart and each split."""
    chance = random.Random(seed)
    names = {}
    for number, kind in enumerate(_KINDS):
        own = slice(number, None, len(_KINDS))
        names[kind] = [opening + ending for opening, ending in product(OPENINGS[own], ENDINGS[own])]
        chance.shuffle(names[kind])
    splits = {
        split: _facts({kind: names[kind][part] for kind in names}, chance) for split, part in _SPLITS.items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "corpus.jsonl", (_passage(*each) for facts in splits.values() for each in facts.items()))
    for name, size in sizes.items():
        muddled = name == "coldstart"
        facts = splits["train" if muddled else name]
        every = ([*_questions(facts, hops, muddled=muddled)] for hops in (1, 2))
        rows = [row for questions in every for row in chance.sample(questions, size // 2)]
        chance.shuffle(rows)
        _write(folder / f"{name}.jsonl", ({"id": str(number), **row} for number, row in enumerate(rows)))


def _facts(names: dict[str, list[str]], chance: random.Random) -> Facts:
    facts: Facts = {}
    for kind, relations in _KINDS.items():
        for relation, other_kind in relations.items():
            others = chance.sample(names[other_kind], len(names[kind]))
            for name, other in zip(names[kind], others, strict=True):
                facts.setdefault(name, {})[relation] = other
    return facts


def _passage(name: str, facts: dict[str, str]) -> Row:
    return {
        "contents": f"{name}\n" + " ".join(f"The {relation} is {other}." for relation, other in facts.items())
    }


def _chains(facts: Facts, subject: str, hops: int) -> Iterator[list[tuple[str, str, str]]]:
    for relation, other in facts.get(subject, {}).items():
        for rest in _chains(facts, other, hops - 1) if hops > 1 else [[]]:
            yield [(subject, relation, other), *rest]


def _questions(facts: Facts, hops: int, *, muddled: bool) -> Iterator[Row]:
    for chain in (chain for subject in facts for chain in _chains(facts, subject, hops)):
        wordings = [
            [relation, *(SYNONYMS[each] for each in (facts[subject] if muddled else [relation]))]
            for subject, relation, _ in reversed(chain)
        ]
        for words in product(*wordings):
            yield {
                "question": f"What is {''.join(f'the {word} of ' for word in words)}{chain[0][0]}?",
                "golden_answers": [chain[-1][2]],
                "metadata": {
                    "supporting_titles": [subject for subject, _, _ in chain],
                    "decomposition": [
                        {"question": f"{subject} >> {relation}", "answer": other}
                        for subject, relation, other in chain
                    ],
                    "has_synonym": any(word not in SYNONYMS for word in words),
                },
            }


def _write(path: Path, rows: Iterable[Row]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
