"""Distils the kernel's word vectors from a sentence encoder, and writes them into rust/data.

    python -m benchmarks.ranking.word_vectors ../shared /tmp/ranking

Each word starts from the encoder's vector for it alone. They are then trained so that the sum over a
sentence points where the encoder's vector for it does. The sentences are from Wikipedia's filler and the
model-written folders. It takes about ten minutes. Build the kernel and fit the ranking again afterwards.
"""

import argparse
import lzma
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cosine_similarity, embedding_bag, normalize
from transformers import AutoModel, AutoTokenizer

from grepseek.base.terminal import progress_bar
from grepseek.text import Passage, sentence_ends

_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
_ROOT = Path(__file__).parents[2]
_DIMENSIONS = 256
_WORD, _SMALL_WORD = re.compile(r"[a-z0-9]+"), re.compile(r"\b[a-z]{2,20}\b")
_LEAST_USES, _ENOUGH_USES, _MOST_SENTENCES = 3, 12, 110_000
_TOKENS_A_BATCH, _SENTENCES_A_BATCH, _EPOCHS = 2048, 4096, 6
_PENALTY = 0.15
_COMMON_SHARE = 1e-3
"""A word that is this share of all text starts with half the weight of a rare one."""


def vocabulary(wikipedia: str, everyday: str) -> list[str]:
    """The encoder's own words bring the well-known names. Other words count only in lower case."""
    own = (word for word in AutoTokenizer.from_pretrained(_TEACHER).vocab if re.fullmatch("[a-z]{2,}", word))
    used = (word for word, uses in Counter(_SMALL_WORD.findall(wikipedia)).items() if uses >= _LEAST_USES)
    return sorted({*own, *used, *_SMALL_WORD.findall(everyday)})


def sentences_of(passages: list[str], everyday: str, words: set[str]) -> list[str]:
    """Short ones with few names, each of which has a word that the earlier ones used little."""
    rng, uses, chosen = random.Random(0), Counter[str](), []
    rng.shuffle(passages)
    for text in passages:
        for sentence in (text[start:end].strip() for start, end in pairwise([0, *sentence_ends(text)])):
            known = [word for word in _WORD.findall(sentence.lower()) if word in words]
            is_plain = 5 <= len(known) <= 30 and len(sentence) < 200 and sum(map(str.isupper, sentence)) <= 4
            if is_plain and any(uses[word] < _ENOUGH_USES for word in known):
                chosen.append(sentence)
                uses.update(known)
    rng.shuffle(chosen)
    lines = {line.strip() for line in everyday.split("\n") if len(_WORD.findall(line)) >= 4}
    return chosen[:_MOST_SENTENCES] + sorted(line for line in lines if " = " not in line)


@torch.no_grad()
def encoded(texts: Sequence[str]) -> torch.Tensor:
    model = AutoModel.from_pretrained(_TEACHER, dtype=torch.bfloat16).eval()
    ids = AutoTokenizer.from_pretrained(_TEACHER)(texts, truncation=True, max_length=64)["input_ids"]
    vectors, by_length = torch.zeros(len(texts), model.config.hidden_size), defaultdict(list)
    for index, tokens in enumerate(ids):
        by_length[len(tokens)].append(index)
    with progress_bar("encoding", len(texts), "texts") as bar:
        for length, indexes in by_length.items():
            for batch in torch.tensor(indexes).split(_TOKENS_A_BATCH // length):
                states = model(input_ids=torch.tensor([ids[index] for index in batch])).last_hidden_state
                vectors[batch] = states.float().mean(1)
                bar.update(len(batch))
    return normalize(vectors)


def trained(
    of_words: torch.Tensor, shares: torch.Tensor, bags: Sequence[list[int]], of_sentences: torch.Tensor
) -> torch.Tensor:
    """`bags` has the words of each sentence. A vector's length is its word's weight."""
    of_words, of_sentences = (normalize(each - each.mean(0)) for each in (of_words, of_sentences))
    both = torch.cat([of_words, of_sentences[: len(of_words)]])
    axes = torch.linalg.eigh(both.T @ both).eigenvectors[:, -_DIMENSIONS:]
    starts, targets = normalize(of_words @ axes), of_sentences @ axes
    weights = (_COMMON_SHARE / (_COMMON_SHARE + shares))[:, None]
    mixing, gains, moves = (
        each.requires_grad_()
        for each in (torch.eye(_DIMENSIONS), torch.zeros_like(weights), torch.zeros_like(starts))
    )
    rates = [(mixing, 3e-3), (gains, 3e-2), (moves, 4e-3)]
    optimiser = torch.optim.Adam([{"params": [each], "lr": rate} for each, rate in rates], fused=True)
    steps = _EPOCHS * (len(bags) // _SENTENCES_A_BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, steps)
    for step in range(steps):
        batch = random.Random(step).sample(range(len(bags)), _SENTENCES_A_BATCH)
        words = torch.tensor([word for index in batch for word in bags[index]])
        offsets = torch.tensor([0, *accumulate(len(bags[index]) for index in batch[:-1])])
        sums = embedding_bag(words, (starts + moves) * weights * gains.exp(), offsets, mode="sum") @ mixing
        drift = (moves.square().sum() + 0.3 * gains.square().sum()) / len(bags)
        optimiser.zero_grad()
        (_PENALTY * drift - cosine_similarity(sums, targets[batch]).mean()).backward()
        optimiser.step()
        schedule.step()
    return ((starts + moves) * weights * gains.exp() @ mixing).detach()


def write(words: Iterable[str], vectors: np.ndarray) -> None:
    """In the format that rust/src/rank/vectors.rs describes."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    # Sixteen levels lose least of a normal distribution at a third of its deviation apart.
    steps = lengths / np.sqrt(_DIMENSIONS) / 3
    levels = np.clip(np.floor(vectors / steps) + 8, 0, 15).astype(np.uint8)
    scales = 1 / np.linalg.norm(levels - 7.5, axis=1, keepdims=True)
    low, high = np.hsplit(levels, 2)
    numbers = np.hstack([lengths, scales]).astype("<f4").view(np.uint8)
    (_ROOT / "rust/data/word_vectors.bin").write_bytes(np.hstack([numbers, low | high << 4]).tobytes())
    (_ROOT / "rust/data/words.txt").write_text("".join(f"{word}\n" for word in words), encoding="ascii")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("folder", type=Path, help="where the encoder's vectors are kept")
    args = parser.parse_args()
    lines = lzma.decompress((args.shared / "data/filler.jsonl.xz").read_bytes()).decode().split("\n")
    passages = [Passage.parse(line).text for line in lines if line]
    folders = sorted((_ROOT / "benchmarks/reader/folders").glob("*/*.toml"))
    wikipedia, everyday = " ".join(passages), " ".join(path.read_text(encoding="utf-8") for path in folders)
    if not (kept := args.folder / "encoded.pt").exists():
        args.folder.mkdir(parents=True, exist_ok=True)
        words = vocabulary(wikipedia, everyday)
        sentences = sentences_of(passages, everyday, set(words))
        torch.save((words, encoded(words), sentences, encoded(sentences)), kept)
    words, of_words, sentences, of_sentences = torch.load(kept)
    indexes, uses = {word: at for at, word in enumerate(words)}, Counter(_WORD.findall(wikipedia.lower()))
    bags = [[indexes[word] for word in _WORD.findall(one.lower()) if word in indexes] for one in sentences]
    shares = normalize(torch.tensor([uses[word] + 1.0 for word in words]), p=1, dim=0)
    write(words, trained(of_words, shares, bags, of_sentences).numpy())


if __name__ == "__main__":
    main()
