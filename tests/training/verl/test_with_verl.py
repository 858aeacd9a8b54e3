"""The real verl, on a CPU and with no Ray cluster. `.ci/verl` makes its environment and runs these."""

import asyncio
import json
import os
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

if not find_spec("verl"):
    pytest.skip("verl needs an environment of its own: run .ci/verl", allow_module_level=True)

import numpy as np
import torch
import transformers
import verl
from hydra import compose, initialize_config_dir
from verl.experimental.agent_loop.agent_loop import AgentLoopWorker
from verl.trainer.ppo.core_algos import compute_grpo_outcome_advantage, get_policy_loss_fn
from verl.trainer.ppo.utils import create_rl_dataset, need_critic, need_reference_policy
from verl.trainer.ppo.v1.utils import compute_advantage_for_multi_trajectories
from verl.utils.config import omega_conf_to_dataclass, validate_config
from verl.utils.dataset.rl_dataset import collate_fn
from verl.workers.rollout.replica import TokenOutput

from grepseek.cli.main import main
from grepseek.models.record import read_record
from grepseek.runs.folder import read_rows
from grepseek.training.plan import VERL_LATEST
from grepseek.training.recipe import load_recipe
from grepseek.training.verl.config import LoopSettings, hydra_overrides, write_inputs
from grepseek.training.verl.launch import export_checkpoint
from grepseek.training.verl.rollout_log import new_log_folder, write_metrics
from tests.conftest import ROOT
from tests.training import script, tiny


def composed(recipe, model, folder):
    with initialize_config_dir(str(Path(verl.__file__).parent / "trainer/config"), version_base=None):
        config = compose("ppo_trainer", hydra_overrides(recipe, model, folder))
    validate_config(config, need_reference_policy(config), need_critic(config))
    return config


class TokenServer:
    """Stands in for verl's client of vLLM. The weights' version goes up with each turn."""

    def __init__(self, tokenizer):
        self._tokenizer = tokenizer
        self._turns = {}

    async def generate(self, request_id, *, prompt_ids, sampling_params):
        assert sampling_params["stop_token_ids"] == [self._tokenizer.convert_tokens_to_ids(script.END)]
        assert (sampling_params["temperature"], sampling_params["top_k"]) == (1, -1)
        version = self._turns[request_id] = self._turns.get(request_id, 0) + 1
        sample = script.sample(self._tokenizer, prompt_ids, sampling_params["max_tokens"])
        versions = {"min_global_steps": version, "max_global_steps": version}
        return TokenOutput(token_ids=sample.ids, log_probs=sample.logprobs, extra_fields=versions)


@pytest.fixture(scope="module")
def trl_side(tmp_path_factory):
    """A folder with the model, the corpus, and what TRL's trainer made of the script."""
    folder = tmp_path_factory.mktemp("trl")
    command = [ROOT / ".venv/bin/python", "-m", "tests.training.verl.trl_side", folder]
    subprocess.run(command, cwd=ROOT, check=True)
    return folder


@pytest.fixture(scope="module")
def step(trl_side, tmp_path_factory):
    """The script, from our Parquet through verl's data set and its worker."""
    folder = tmp_path_factory.mktemp("verl") / "a run, é=1"
    recipe = script.recipe(verl={"gpus_per_node": 2})
    settings = LoopSettings(
        episode=tiny.plan(recipe).settings,
        response_tokens=recipe.episode.response_tokens,
        reward=recipe.reward,
        corpus=str(trl_side / "corpus.jsonl"),
        sketch=False,
        log_folder=new_log_folder(folder),
    )
    write_inputs(folder, script.QUESTIONS, settings)
    config = composed(recipe, str(trl_side / "model"), folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(trl_side / "model")
    dataset = create_rl_dataset(config.data.train_files, config.data, tokenizer, None)
    batch = verl.DataProto.from_single_dict(collate_fn(list(dataset)))
    # The trainer adds these two to each row.
    batch.non_tensor_batch["uid"] = np.array([f"uid{row}" for row in range(len(batch))], dtype=object)
    batch.non_tensor_batch["global_steps"] = np.full(len(batch), 7)
    batch = batch.repeat(config.actor_rollout_ref.rollout.n, interleave=True)

    async def generate():
        return await AgentLoopWorker(config, TokenServer(tokenizer)).generate_sequences(batch)

    return SimpleNamespace(folder=folder, config=config, given=batch, output=asyncio.run(generate()))


def test_the_papers_recipe_composes(tmp_path):
    config = composed(load_recipe("paper"), "Qwen/Qwen3.5-9B", tmp_path)
    actor = omega_conf_to_dataclass(config.actor_rollout_ref.actor)
    rollout = omega_conf_to_dataclass(config.actor_rollout_ref.rollout)
    assert (config.data.train_batch_size, rollout.n, actor.ppo_mini_batch_size) == (256, 5, 32)
    assert (rollout.prompt_length, rollout.response_length, rollout.temperature) == (1024, 15360, 1)
    assert (actor.strategy, actor.engine.ulysses_sequence_parallel_size) == ("fsdp", 2)
    assert (actor.optim.lr, actor.optim.lr_warmup_steps_ratio, actor.optim.weight_decay) == (5e-6, 0.05, 0)
    assert (actor.clip_ratio_low, actor.clip_ratio_high, actor.loss_agg_mode) == (0.2, 0.2, "token-mean")
    assert (config.trainer.total_training_steps, config.trainer.n_gpus_per_node) == (200, 4)
    assert (actor.engine.model_dtype, actor.engine.param_offload, actor.engine.optimizer_offload) == (
        "bf16",
        True,
        True,
    )
    assert (rollout.max_num_seqs, rollout.enforce_eager) == (32, True)
    assert not need_reference_policy(config) and not need_critic(config)


def test_both_back_ends_give_the_same_ids_masks_and_rewards(step, trl_side):
    batch = step.output.batch
    width = batch["prompts"].shape[1]
    rows = []
    for row in batch:
        prompt, response = row["attention_mask"][:width].bool(), row["attention_mask"][width:].bool()
        rows.append(
            {
                "prompt": row["prompts"][prompt].tolist(),
                "response": row["responses"][response].tolist(),
                "mask": row["response_mask"][response].tolist(),
                "logprobs": row["rollout_log_probs"][response].tolist(),
                "reward": row["rm_scores"].sum().item(),
            }
        )
    assert rows == json.loads((trl_side / "trl.json").read_text())
    assert [row["reward"] for row in rows[::2]] == [reward for _, reward, _ in script.SCRIPT.values()]


def test_the_weights_versions_reach_the_trainer(step):
    fields = step.output.non_tensor_batch
    assert set(fields["min_global_steps"]) == {1}
    assert list(fields["max_global_steps"][::2]) == [len(turns) for turns, *_ in script.SCRIPT.values()]


def test_questions_that_share_an_id_stay_apart(step):
    assert list(step.given.non_tensor_batch["index"][::2]) == list(range(len(script.QUESTIONS)))


def test_verls_loss_has_no_gradient_at_tool_tokens(step):
    batch = step.output.batch
    mask = batch["response_mask"]
    advantages, _ = compute_grpo_outcome_advantage(batch["rm_scores"], mask, np.zeros(len(mask)))
    logprobs = batch["rollout_log_probs"].clone().requires_grad_()
    actor = omega_conf_to_dataclass(step.config.actor_rollout_ref.actor)
    loss, _ = get_policy_loss_fn("vanilla")(logprobs.detach(), logprobs, advantages, mask, config=actor)
    loss.backward()
    assert (logprobs.grad != 0).equal(mask.bool())
    assert mask.sum() < batch["attention_mask"][:, -mask.shape[1] :].sum()


def test_a_failed_rollout_is_left_out_of_its_groups_baseline(step):
    # The variable is all that Ray's actors are told, so it must be enough to register the advantage.
    variables = dict(step.config.ray_kwargs.ray_init.runtime_env.env_vars)
    assert variables["VLLM_NO_USAGE_STATS"] == os.environ.get("VLLM_NO_USAGE_STATS", "1")
    name = step.config.algorithm.adv_estimator
    program = f"from verl.trainer.ppo.core_algos import get_adv_estimator_fn as get; get({name!r})"
    subprocess.run([sys.executable, "-c", program], env=os.environ | variables, check=True)
    import_module(variables["VERL_USE_EXTERNAL_MODULES"])

    groups = {"equal": [1, 1, 1, 1, None], "alone": [1, None], "mixed": [1, 0, None], "whole": [1, 0]}
    rewards = [reward for each in groups.values() for reward in each]
    data = verl.DataProto.from_dict(
        {
            "token_level_rewards": torch.tensor([[0.0, reward or 0] for reward in rewards]),
            "response_mask": torch.tensor([[int(reward is not None)] * 2 for reward in rewards]),
        },
        {"uid": np.array([group for group, each in groups.items() for _ in each], dtype=object)},
    )
    keys = [f"{group}_{row}_0" for row, group in enumerate(data.non_tensor_batch["uid"])]
    batch = compute_advantage_for_multi_trajectories(data, keys, name, config=step.config.algorithm).batch
    half = 0.5**0.5
    assert batch["advantages"][:, 0].tolist() == pytest.approx(
        [0] * 7 + [half, -half, 0, half, -half], abs=1e-4
    )


def test_our_program_is_verls_trainer_with_the_same_arguments(tmp_path):
    overrides = hydra_overrides(load_recipe("paper"), "Qwen/Qwen3.5-9B", tmp_path)
    # With this flag Hydra prints the configuration, and starts nothing.
    command = [sys.executable, "-m", "grepseek.training.verl.trainer", *overrides, "--cfg", "job"]
    assert "language_model_only: true" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_the_workers_measures_become_metrics(step):
    write_metrics(step.folder)
    [row] = read_rows(step.folder / "metrics.jsonl")
    assert (row["step"], row["no_signal_rate"]) == (7, 1)
    assert (row["reward"], row["format_rate"]) == pytest.approx((3.5 / 9, 5 / 9))


def test_a_checkpoint_is_exported_with_its_prompt(trl_side, tmp_path):
    source = trl_side / "model"
    shards = tmp_path / "checkpoints/global_step_3/actor"
    model = transformers.AutoModelForCausalLM.from_pretrained(source)
    model.config.save_pretrained(shards / "huggingface")
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(shards / "huggingface")
    torch.save(model.state_dict(), shards / "model_world_size_1_rank_0.pt")
    (shards / "fsdp_config.json").write_text('{"FSDP_version": 1, "world_size": 1}')
    (tmp_path / VERL_LATEST).write_text("3")

    export_checkpoint(tmp_path, str(source), tiny.plan(script.recipe()).record)
    assert read_record(str(tmp_path / "model")).system_prompt == tiny.PROMPT
    exported = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "model", dtype=torch.bfloat16)
    torch.testing.assert_close(exported.state_dict(), model.bfloat16().state_dict())


@pytest.mark.skipif(bool(find_spec("vllm")), reason="it would start a cluster")
def test_without_vllm_nothing_is_started(trl_side, tmp_path, capsys):
    (tmp_path / "q.jsonl").write_text('{"question": "Who?", "answer": "Me"}')
    arguments = ["--input", tmp_path / "q.jsonl", "--corpus", trl_side / "corpus.jsonl", "--recipe", "paper"]
    arguments += ["--model", trl_side / "model", "--out-dir", tmp_path / "run", "--backend", "verl"]
    assert main(["train", "grpo", *map(str, arguments)]) == 2
    assert 'pip install "verl[vllm]"' in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
