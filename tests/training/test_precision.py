import pytest
import torch

from grepseek.cli.main import main
from grepseek.runs.folder import read_rows
from grepseek.training.grpo import run_grpo
from grepseek.training.sft import run_sft, sft_trainer
from grepseek.training.weights import uses_bf16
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
