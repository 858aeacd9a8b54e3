import pytest
import torch

from grepseek.cli.main import main
from grepseek.runs.folder import read_rows
from grepseek.training.trl.cpu_attention import use_products
from grepseek.training.trl.grpo import run_grpo
from grepseek.training.trl.sft import run_sft, sft_trainer
from grepseek.training.weights import load_trainable, uses_bf16
from tests.models.tiny import save_random_model
from tests.training import tiny


@pytest.mark.parametrize("has", ["_is_avx512_bf16_supported", "_is_amx_tile_supported", None])
def test_a_cpu_uses_bf16_only_if_it_has_the_instructions(monkeypatch, has):
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: False)
    for probe in ("_is_avx512_bf16_supported", "_is_amx_tile_supported"):
        monkeypatch.setattr(torch.cpu, probe, lambda probe=probe: probe == has)
    assert uses_bf16(tiny.recipe(precision="auto")) == bool(has)
    assert not uses_bf16(tiny.recipe(precision="fp32"))


@pytest.mark.parametrize("lora", [None, {"rank": 2}])
def test_both_stages_train_in_bf16_and_keep_small_updates(
    sft_run, conversations, tiny_corpus, tmp_path, lora
):
    recipe = tiny.recipe(precision="bf16", lora=lora, sft={"learning_rate": 1e-4}, grpo={"steps": 1})
    plan = tiny.plan(recipe, sft_run / "model", tmp_path / "sft", "sft")
    watched = tiny.plan(recipe, sft_run / "model", tmp_path / "watched", "sft")
    trainer, products = sft_trainer(watched, conversations), set()
    trainer.model.get_output_embeddings().register_forward_hook(lambda _, __, out: products.add(out.dtype))
    assert {each.dtype for each in trainer.model.parameters() if each.requires_grad} == {torch.float32}
    trainer.train()
    assert products == {torch.bfloat16}

    run_sft(plan, conversations, resume=False)
    assert {each.dtype for each in tiny.weights_of(tmp_path / "sft/model").values()} == {torch.float32}
    loss = next(read_rows(tmp_path / "sft/metrics.jsonl"))["loss"]
    assert loss == pytest.approx(list(read_rows(sft_run / "metrics.jsonl"))[-1]["loss"], abs=0.02)
    run_grpo(
        tiny.plan(recipe, tmp_path / "sft/model", tmp_path / "grpo"),
        tiny.QUESTIONS,
        tiny_corpus,
        resume=False,
    )
    assert next(read_rows(tmp_path / "grpo/metrics.jsonl"))["grad_norm"] > 0


@pytest.mark.skipif(torch.cuda.is_available(), reason="`grepseek train check` is the test for a GPU")
def test_the_check_for_a_gpu_says_that_there_is_none_and_passes_on_the_cpu(capsys):
    assert main(["train", "check"]) == 2
    assert "no CUDA GPU" in capsys.readouterr().err
    assert main(["train", "check", "--cpu"]) == 0
    assert capsys.readouterr().out.count(": passed (") == 4


@pytest.mark.parametrize("padding", [0, 3])
def test_attention_as_products_gives_the_fused_kernels_logits_and_gradients(tmp_path, padding):
    folder = save_random_model(tmp_path, num_attention_heads=4, weight_scale=0.2)
    ids = torch.arange(40).view(2, 20)
    mask = (torch.arange(20) >= torch.tensor([[padding], [0]])).long()
    found = []
    for change in (use_products, lambda _: None):
        change(model := load_trainable(folder, None))
        first = model(ids[:, :-2], attention_mask=mask[:, :-2], use_cache=True)
        cache = {name: first[name] for name in ("cache", "past_key_values") if name in first}
        logits = model(ids[:, -2:], attention_mask=mask, **cache).logits
        logits.square().sum().backward()
        found.append((model.config._attn_implementation, logits, model.get_input_embeddings().weight.grad))
    assert found[0][0] != found[1][0]
    torch.testing.assert_close(found[0][1:], found[1][1:], atol=1e-3, rtol=1e-3)
