import pytest
import torch

from grepseek.training.recipe import load_recipe
from grepseek.training.trl.cpu_attention import use_products
from grepseek.training.trl.sampler import BatchSampler
from grepseek.training.weights import load_trainable
from tests.models.tiny import save_random_model
from tests.training import tiny


@pytest.mark.parametrize("architecture", ["llama", "llama with lora", "qwen", "qwen with vision"])
def test_batched_log_probabilities_are_those_of_a_plain_pass(tmp_path, guesses, architecture):
    if "llama" in architecture:
        folder = save_random_model(tmp_path, num_attention_heads=4)
    else:
        save = tiny.save_random_qwen_with_vision if "vision" in architecture else tiny.save_random_qwen
        folder = save(tmp_path, guesses)
    model = load_trainable(folder, load_recipe("cpu").lora if "lora" in architecture else None).train()
    if "lora" in architecture:
        use_products(model)
    # Rows of different lengths, twins among them, that end at different times, in two batches.
    contexts = [[5, 6, 7], list(range(10, 90)), [5, 6, 7], [9], [5, 6, 7], list(range(40, 60))]
    # Some start as another does, and then part from it or go on.
    contexts += [[5, 6], [5, 6, 8, 9], list(range(40, 70))]
    limits = [6, 3, 1, 5, 4, 2, 7, 2, 5]
    samples = BatchSampler(model, end_token=2, temperature=0.7, batch_size=6)(contexts, limits)

    assert model.training
    assert [len(sample.ids) for sample in samples] == limits
    assert samples[0].ids[:4] != samples[4].ids
    for context, sample in zip(contexts, samples, strict=True):
        logits = model(torch.tensor([context + sample.ids])).logits[0, len(context) - 1 : -1]
        expected = (logits / 0.7).log_softmax(-1)[range(len(sample.ids)), sample.ids]
        assert sample.logprobs == pytest.approx(expected.tolist(), abs=1e-3)


def test_on_a_cpu_no_padding_is_read_and_a_shared_start_is_read_once(tmp_path):
    model = load_trainable(save_random_model(tmp_path), None)
    read = []
    model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: read.append(ids[0].numel()))
    start = list(range(10, 40))
    contexts = [[*start, 7, 8], [9], start, [*start, 5], [*start, 7, 8], [50] * 31]
    BatchSampler(model, end_token=2, temperature=1, batch_size=6)(contexts, [1] * 6)
    assert sum(read) == len(start) + len([7, 8, 9, 5]) + 31
