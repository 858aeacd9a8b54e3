import json

import pytest
import torch

from grepseek.base.errors import GrepSeekError
from grepseek.base.parquet import write_parquet
from grepseek.models.local.transformers_model import TransformersModel
from grepseek.runs.folder import read_rows
from grepseek.training import stages
from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.data.sft_data import IGNORED, Conversation, tokenise
from grepseek.training.trl.sft import run_sft, sft_trainer
from grepseek.training.weights import load_tokenizer, load_trainable
from tests.training import tiny


def train_sft(recipe, model, conversations, folder, *, resume):
    run_sft(tiny.plan(recipe, model, folder, "sft"), conversations, resume=resume)


def test_sft_learns_and_logs_and_plots(sft_run):
    rows = list(read_rows(sft_run / "metrics.jsonl"))
    assert [row["step"] for row in rows] == list(range(1, 41))
    assert rows[0]["loss"] > 5 and rows[-1]["loss"] < 0.2
    assert (sft_run / "metrics.png").read_bytes().startswith(b"\x89PNG")


def test_the_loss_and_its_gradient_are_the_assistant_tokens_alone(random_qwen, conversations, tmp_path):
    trainer = sft_trainer(tiny.plan(tiny.recipe(), random_qwen, tmp_path, "sft"), conversations)
    batch = next(iter(trainer.get_train_dataloader()))
    scored = []
    trainer.model.lm_head.register_forward_hook(
        lambda _, __, logits: scored.append(logits.shape[:-1].numel())
    )
    loss = trainer.compute_loss(trainer.model.train(), dict(batch))
    loss.backward()

    plain = load_trainable(random_qwen, None)
    expected = plain(**batch).loss
    expected.backward()
    assert scored == [(batch["labels"] != IGNORED).sum()] and scored[0] < batch["attention_mask"].sum() / 2
    torch.testing.assert_close(loss, expected)
    for ours, theirs in zip(trainer.model.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-5, rtol=1e-3)


def test_lora_exports_a_merged_model_and_an_adapter_that_trains_on(guesses, conversations, tmp_path):
    base = tiny.save_random_qwen_with_vision(tmp_path / "base", guesses)
    (tmp_path / "base/preprocessor_config.json").write_text("{}")
    recipe = tiny.recipe(lora={"rank": 2}, activation_checkpointing=True)
    first, second = tmp_path / "first", tmp_path / "second"
    train_sft(recipe, base, conversations, first, resume=False)

    before, after = tiny.weights_of(tmp_path / "base"), tiny.weights_of(first / "model")
    changed = {name for name in before if not before[name].equal(after[name])}
    assert before.keys() == after.keys()
    assert any("linear_attn" in name for name in changed) and not any("visual" in name for name in changed)
    assert (first / "model/preprocessor_config.json").exists()
    ids = torch.arange(20)[None]
    merged, adapted = (load_trainable(str(first / part), None)(ids).logits for part in ("model", "adapter"))
    torch.testing.assert_close(merged, adapted, atol=1e-3, rtol=1e-3)

    train_sft(recipe, str(first / "adapter"), conversations, second, resume=False)
    assert json.loads((second / "adapter/adapter_config.json").read_text())["base_model_name_or_path"] == base
    losses = [next(read_rows(run / "metrics.jsonl"))["loss"] for run in (first, second)]
    assert losses[1] < losses[0]


def test_a_run_is_neither_overwritten_nor_resumed_with_other_data(sft_run, random_qwen, conversations):
    recipe = tiny.recipe(sft={"learning_rate": 2e-2, "schedule": "cosine"})
    with pytest.raises(GrepSeekError, match="already holds a run"):
        train_sft(recipe, random_qwen, conversations, sft_run, resume=False)
    with pytest.raises(GrepSeekError, match="other settings: data_sha256"):
        train_sft(recipe, random_qwen, conversations[1:], sft_run, resume=True)
    with pytest.raises(GrepSeekError, match="already been trained for 40 steps"):
        train_sft(recipe, random_qwen, conversations, sft_run, resume=True)


def test_layers_below_the_adapted_ones_get_no_backward_pass(random_qwen):
    model = load_trainable(random_qwen, tiny.recipe(lora={"rank": 2, "layers": 1}).lora)
    needs_gradient = []
    for layer in model.get_decoder().layers:
        layer.register_forward_hook(lambda _, __, hidden: needs_gradient.append(hidden.requires_grad))
    model(torch.arange(5)[None])
    assert needs_gradient == [False, True]


def test_an_adapter_runs_in_process_as_peft_merged_it(guesses, conversations, tmp_path):
    random_qwen = tiny.save_random_qwen_with_vision(tmp_path / "base", guesses)
    train_sft(tiny.recipe(lora={"rank": 2}), random_qwen, conversations, tmp_path, resume=False)
    ours, theirs, base = (
        TransformersModel(str(folder), "cpu")._network.state_dict()
        for folder in (tmp_path / "adapter", tmp_path / "model", random_qwen)
    )
    torch.testing.assert_close(ours, theirs)
    assert not all(ours[name].equal(base[name]) for name in base)

    (tmp_path / "adapter/adapter_model.safetensors").write_bytes(b"cut")
    with pytest.raises(GrepSeekError, match="cannot read the weights"):
        TransformersModel(str(tmp_path / "adapter"), "cpu")


def test_the_rows_that_a_cold_start_withheld_give_a_validation_loss(random_qwen, guesses, tmp_path):
    columns = {"messages": [{"role": str, "content": str}]}
    (tmp_path / "recipe.toml").write_text('precision = "fp32"\n[sft]\nsteps = 1\nbatch = 2')
    write_parquet(tmp_path / "train.parquet", [{"messages": each} for each in guesses[:3]], columns)
    for withheld, out in ((guesses[3:], tmp_path / "one"), ([], tmp_path / "none")):
        write_parquet(tmp_path / "val.parquet", [{"messages": each} for each in withheld], columns)
        stages.train_sft(tmp_path, out, recipe=tmp_path / "recipe.toml", model=random_qwen)
    assert not (tmp_path / "none/validation.json").exists()

    trained = str(tmp_path / "one/model")
    withheld = [Conversation("row", guesses[3], tmp_path)]
    (row,) = tokenise(withheld, ChatTokens(load_tokenizer(trained)), tiny.plan(tiny.recipe()).settings)
    loss = load_trainable(trained, None)(**{name: torch.tensor([ids]) for name, ids in row.items()}).loss
    reported = json.loads((tmp_path / "one/validation.json").read_text())
    assert reported == {"loss": pytest.approx(loss.item(), abs=1e-4), "conversations": 1}
