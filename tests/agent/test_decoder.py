"""The decoder over the NumPy network, with `transformers` as the oracle."""

import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from grepseek.agent.local.adapter import read_tensors
from grepseek.agent.local.backend import Piece
from grepseek.agent.local.decoder import Decoder
from grepseek.agent.local.llama import Llama
from tests.agent.tiny import save_random_model

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


def decoder_of(run, temperature=0, top_p=1):
    return Decoder(run, lambda text: list(text.encode()), temperature, top_p, 16)


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    save_random_model(folder, num_attention_heads=4, tie_word_embeddings=True, rope_theta=500.0)
    config = json.loads(Path(folder, "config.json").read_text()) | {"rope_theta": 500.0}
    ours = Llama(config, read_tensors(folder / "model.safetensors"))
    return ours, transformers.AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)


def counting(pieces):
    """A network for which each token is followed by the next, round a cycle of ten."""
    return [np.eye(10, dtype=np.float32)[np.add(piece.ids[-piece.scored :], 1) % 10] for piece in pieces]


def never(_):
    return False


def test_packed_pieces_have_the_logits_of_each_text_alone_also_after_a_rewind(networks):
    ours, theirs = networks
    long, short = (np.random.default_rng(0).integers(256, size=size).tolist() for size in (400, 9))
    first = [Piece(None, 0, [*long[:20], 1, 2, 3], 1), Piece(None, 0, short[:8], 1)]
    ours.run(first)
    # The long one outgrows its cache, too.
    logits = ours.run([Piece(first[0].cache, 20, long[20:], 5), Piece(first[1].cache, 8, short[8:], 1)])
    for ids, found in zip((long, short), logits, strict=True):
        np.testing.assert_allclose(found, theirs(torch.tensor([ids])).logits[0, -len(found) :], atol=2e-3)


def test_threads_and_long_prompts_get_what_generate_gives(networks):
    ours, theirs = networks
    random = np.random.default_rng(0)
    # Few distinct tokens make for many guesses, most of them wrong.
    prompts = [random.integers(4, size=size).tolist() for size in (1, 30, 30, 1024, 1500)]
    expected = [
        theirs.generate(torch.tensor([ids]), max_new_tokens=12, eos_token_id=None)[0, len(ids) :].tolist()
        for ids in prompts
    ]
    decoder = decoder_of(ours.run)
    with ThreadPoolExecutor(len(prompts)) as pool:
        assert list(pool.map(lambda ids: decoder.generate(ids, 12, never), prompts * 2)) == expected * 2


def test_right_guesses_save_passes_and_never_overrun_the_end():
    run = Mock(wraps=counting)
    decoder = decoder_of(run)
    assert decoder.generate([*range(10)] * 2, 25, never) == ([*range(10)] * 3)[:25]
    assert run.call_count == 3
    assert decoder.generate([*range(10)] * 2, 25, lambda ids: ids[-1] == 3) == [0, 1, 2, 3]


def test_a_turn_joins_the_passes_of_one_that_is_under_way():
    under_way, joined = threading.Event(), threading.Event()

    def network(pieces):
        for piece in pieces:
            piece.cache = "kept"  # with none, the decoder would read the turn again from its start
            if piece.start > 1100:  # more than one pass could read
                under_way.set()
        if len(pieces) == 2:
            joined.set()
        return counting(pieces)

    decoder = decoder_of(network)
    with ThreadPoolExecutor(2) as pool:
        turns = [pool.submit(decoder.generate, [0], 10**6, lambda _: joined.is_set())]
        assert under_way.wait(60)
        turns.append(pool.submit(decoder.generate, [5], 10**6, lambda _: joined.is_set()))
    assert joined.is_set()
    assert [turn.result()[0] for turn in turns] == [1, 6]


@pytest.mark.parametrize("fault", [MemoryError, KeyboardInterrupt])
def test_a_failed_pass_fails_its_turns_and_no_later_one(fault):
    run = Mock(side_effect=fault)
    decoder = decoder_of(run)
    with pytest.raises(fault):
        decoder.generate([0], 3, never)
    run.side_effect = counting
    assert decoder.generate([0], 3, never) == [1, 2, 3]


@pytest.mark.parametrize(
    ("temperature", "top_p", "shares"),
    [(1, 1, [0.6, 0.3, 0.1]), (0.5, 1, [36 / 46, 9 / 46, 1 / 46]), (1, 0.8, [2 / 3, 1 / 3, 0])],
)
def test_guesses_do_not_bend_the_distribution(temperature, top_p, shares):
    logits = np.log(np.float32([0.6, 0.3, 0.1]))
    decoder = decoder_of(lambda pieces: [[logits] * piece.scored for piece in pieces], temperature, top_p)
    decoder._random = np.random.default_rng(0)
    counts = Counter(decoder.generate([0], 3000, never))
    assert [counts[token] / 3000 for token in range(3)] == pytest.approx(shares, abs=0.03)
