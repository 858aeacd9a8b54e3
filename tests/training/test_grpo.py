"""Real GRPO steps on a tiny Qwen3.5. After SFT it guesses what to search for, so its rewards vary."""

import math
import statistics
from itertools import pairwise
from unittest.mock import patch

import pytest
import torch
import transformers
import trl

from grepseek.base.errors import GrepSeekError
from grepseek.runs.folder import read_rows
from grepseek.runs.questions import Question
from grepseek.search.users_searcher import as_corpus
from grepseek.training.trl.cpu_attention import use_products
from grepseek.training.trl.grpo import SearchTrainer, run_grpo
from grepseek.training.trl.sampler import BatchSampler
from grepseek.training.trl.sft import run_sft
from grepseek.training.trl.token_trees import TokenTree, can_share, into_trees
from grepseek.training.weights import load_trainable
from tests.training import tiny


def train_grpo(recipe, model, questions, searcher, folder, *, resume):
    run_grpo(tiny.plan(recipe, model, folder), questions, as_corpus(searcher), resume=resume)


class Watched(SearchTrainer):
    """Keeps each batch, the contexts that were sampled from, and the first update's gradient."""

    def __init__(self, *args):
        super().__init__(*args)
        self.batches, self.contexts, self.gradient = [], [], None

    def _roll_out(self, *args):
        real = BatchSampler.__call__

        def sample(sampler, contexts, limits):
            self.contexts.append(contexts)
            return real(sampler, contexts, limits)

        with patch.object(BatchSampler, "__call__", sample):
            batch = super()._roll_out(*args)
        self.rollouts = self._rollouts
        return batch

    def _generate_and_score_completions(self, inputs):
        real = trl.GRPOTrainer._generate_and_score_completions

        def score(*args):
            self.batches.append(real(*args))
            return dict(self.batches[-1])

        with patch.object(trl.GRPOTrainer, "_generate_and_score_completions", score):
            self.trained = super()._generate_and_score_completions(inputs)
        return self.trained

    def training_step(self, model, *args):
        loss = super().training_step(model, *args)
        if self.state.global_step == 0:
            self.gradient = {
                name: torch.zeros_like(weight) if weight.grad is None else weight.grad.clone()
                for name, weight in model.named_parameters()
            }
        return loss


class Breaking:
    """A searcher that raises `error` at these of the model's searches."""

    def __init__(self, corpus, calls, error):
        self._corpus, self._calls, self._error, self._count = corpus, calls, error, iter(range(10**6))

    def run(self, command, **options):
        if command.startswith("rg") and next(self._count) in self._calls:
            raise self._error
        return self._corpus.run(command, **options)

    def describe(self):
        return self._corpus.describe()


@pytest.fixture(scope="module")
def guesser(sft_run):
    return str(sft_run / "model")


@pytest.fixture(scope="module")
def stepped(guesser, tiny_corpus, tmp_path_factory):
    """One step on three questions that share an id, and differ in length. The last cannot be got right."""
    questions = [*tiny.QUESTIONS, Question("1", "Capital of Peru??", ("Quito",), {})]
    recipe = tiny.recipe(
        grpo={"questions": 3, "rollouts": 8, "steps": 1, "micro_batch": 6, "temperature": 0.9}
    )
    trainer = Watched(tiny.plan(recipe, guesser, tmp_path_factory.mktemp("grpo")), questions, tiny_corpus)
    trainer.train()
    golds = {question.question: question.golden_answers for question in questions}
    trainer.rewards = [each.reward(golds[each.episode.question], recipe.reward) for each in trainer.rollouts]
    assert sum(rollout.measures()["calls"] for rollout in trainer.rollouts) > 12
    return trainer


def plain_logprobs(model, rollout):
    """Of each response token, from one unpadded pass."""
    logits = model(torch.tensor([rollout.ids])).logits[0, len(rollout.prompt_ids) - 1 : -1]
    return (logits / 0.9).log_softmax(-1)[range(len(logits)), rollout.response_ids]


def test_training_and_sampling_log_probabilities_agree(stepped, guesser, tiny_corpus, tmp_path):
    before = SearchTrainer(
        tiny.plan(stepped._plan.recipe, guesser, tmp_path), tiny.QUESTIONS * 2, tiny_corpus
    )
    [batch] = stepped.batches
    training, *_ = before._get_per_token_logps_and_entropies(
        before.model,
        torch.cat([batch["prompt_ids"], batch["completion_ids"]], 1),
        torch.cat([batch["prompt_mask"], batch["completion_mask"]], 1),
        batch["completion_ids"].shape[1],
    )
    sampled = (batch["completion_mask"] * batch["tool_mask"]).bool()
    assert not batch["prompt_mask"].all() and batch["sampling_per_token_logps"][sampled].min() < -0.3
    torch.testing.assert_close(
        training[sampled], batch["sampling_per_token_logps"][sampled], atol=1e-3, rtol=0
    )


def test_each_turn_extends_the_tokens_of_the_last_and_those_are_trained(stepped):
    [batch] = stepped.batches
    rows = torch.cat([batch["prompt_ids"], batch["completion_ids"]], 1)
    masks = torch.cat([batch["prompt_mask"], batch["completion_mask"]], 1).bool()
    trained = [row[mask].tolist() for row, mask in zip(rows, masks, strict=True)]
    assert trained == [rollout.ids for rollout in stepped.rollouts]
    assert len(stepped.contexts) >= 2
    for earlier, later in pairwise(stepped.contexts):
        for context in later:
            assert any(context[: len(start)] == start != context for start in earlier)
            assert any(ids[: len(context)] == context for ids in trained)


def test_advantages_match_a_hand_calculation_in_groups_of_one_question(stepped):
    expected = []
    for start in range(0, 24, 8):
        assert len({rollout.episode.question for rollout in stepped.rollouts[start : start + 8]}) == 1
        group = stepped.rewards[start : start + 8]
        expected += [(reward - statistics.mean(group)) / (statistics.stdev(group) + 1e-4) for reward in group]
    assert len({rollout.episode.question for rollout in stepped.rollouts}) == 3
    assert 0 in expected and min(expected) < 0 < max(expected)
    assert stepped.batches[0]["advantages"].tolist() == pytest.approx(expected, abs=1e-5)


def test_equal_rollouts_are_trained_once(stepped):
    advantages = stepped.batches[0]["advantages"]
    distinct = {
        tuple(rollout.ids) for rollout, each in zip(stepped.rollouts, advantages, strict=True) if each
    }
    assert stepped.trained["advantages"].count_nonzero() == len(distinct) < advantages.count_nonzero()


def plain_gradient(trainer, start, masks):
    model = load_trainable(start, None)
    pairs = zip(trainer.rollouts, trainer.batches[0]["advantages"], masks, strict=True)
    total = sum(
        advantage * (plain_logprobs(model, rollout) * torch.tensor(mask)).sum()
        for rollout, advantage, mask in pairs
    )
    (-total / sum(sum(rollout.mask) for rollout in trainer.rollouts)).backward()
    return torch.cat([weight.grad.flatten() for weight in model.parameters()])


def test_the_gradient_comes_from_sampled_tokens_and_none_from_tool_tokens(stepped, guesser):
    actual = torch.cat([each.flatten() for each in stepped.gradient.values()])
    masked = plain_gradient(stepped, guesser, [rollout.mask for rollout in stepped.rollouts])
    unmasked = plain_gradient(stepped, guesser, [[1] * len(rollout.mask) for rollout in stepped.rollouts])
    assert (actual - masked).norm() < 1e-3 * masked.norm() < 0.1 * (actual - unmasked).norm()


@pytest.fixture(scope="module")
def llama(random_qwen, conversations, tmp_path_factory):
    """It guesses too. Unlike Qwen3.5, it can be trained on trees."""
    folder, tokenizer = (
        tmp_path_factory.mktemp("llama"),
        transformers.AutoTokenizer.from_pretrained(random_qwen),
    )
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), initializer_range=0.2, **sizes)
    transformers.set_seed(0)
    for part in (tokenizer, transformers.LlamaForCausalLM(config)):
        part.save_pretrained(folder / "random")
    recipe = tiny.recipe(
        sft={"steps": 40, "learning_rate": 2e-2, "schedule": "cosine", "checkpoint_every": 40}
    )
    run_sft(tiny.plan(recipe, folder / "random", folder / "sft", "sft"), conversations, resume=False)
    return str(folder / "sft/model")


@pytest.mark.parametrize("checkpointing", [False, True])
def test_a_llama_runs_a_groups_shared_tokens_once_for_the_same_gradient(
    llama, tiny_corpus, tmp_path, checkpointing
):
    grpo = {"rollouts": 16, "steps": 1, "micro_batch": 1, "temperature": 0.9}
    recipe, trained_tokens = tiny.recipe(grpo=grpo, activation_checkpointing=checkpointing), []
    trainer = Watched(tiny.plan(recipe, llama, tmp_path), tiny.QUESTIONS, tiny_corpus)
    trainer.model.get_input_embeddings().register_forward_hook(
        lambda _, ids, __: trained_tokens.append(ids[0].numel()) if torch.is_grad_enabled() else None
    )
    trainer.train()

    actual = torch.cat([each.flatten() for each in trainer.gradient.values()])
    plain = plain_gradient(trainer, llama, [rollout.mask for rollout in trainer.rollouts])
    assert (actual - plain).norm() < 1e-3 * plain.norm()
    rows = [trainer.rollouts[row].ids for row in trainer.trained["advantages"].nonzero()]
    starts = {tuple(row[:end]) for row in rows for end in range(1, len(row) + 1)}
    assert len(trained_tokens) == len(tiny.QUESTIONS) < len(rows)
    assert len(starts) <= sum(trained_tokens) < sum(map(len, rows))


def test_a_tree_gives_each_row_its_own_logits_only_with_attention_that_obeys_the_mask(llama):
    rows, tree, model = [[5, 6, 7, 8], [5, 6, 9], [7, 7]], TokenTree(), load_trainable(llama, None)
    for row in rows:
        tree.add(row)

    def agrees():
        logits = model(**tree.inputs()).logits[0]
        pairs = zip(rows, tree.paths, strict=True)
        return all(
            logits[path].allclose(model(torch.tensor([row])).logits[0], atol=1e-4) for row, path in pairs
        )

    use_products(model)
    assert can_share(model) and agrees()
    model.set_attn_implementation("eager")
    assert not can_share(model) and not agrees()


def test_a_tree_is_no_longer_than_allowed_unless_it_is_one_row():
    rows = {7: [1, 2, 3, 9], 8: [5] * 9, 9: [1, 2, 3, 4], 10: [1, 2, 8, 8]}
    assert list(into_trees(rows, 6)) == [[9, 7], [10], [8]]


def test_equal_rewards_and_a_failed_rollout_give_no_nan_and_no_update(
    guesser, sft_run, tiny_corpus, tmp_path
):
    hopeless = [Question("1", question.question, ("Quito",), {}) for question in tiny.QUESTIONS]
    searcher = Breaking(tiny_corpus, {0}, GrepSeekError("the server went away"))
    recipe = tiny.recipe(grpo={"steps": 1, "learning_rate": 0.1})
    train_grpo(recipe, guesser, hopeless, searcher, tmp_path, resume=False)

    [row] = read_rows(tmp_path / "metrics.jsonl")
    assert all(math.isfinite(value) for name, value in row.items() if name != "id")
    assert (row["failure_rate"], row["no_signal_rate"], row["grad_norm"]) == (1 / 8, 1, 0)
    torch.testing.assert_close(tiny.weights_of(tmp_path / "model"), tiny.weights_of(sft_run / "model"))


def test_a_failed_rollout_gives_no_advantage_to_others_that_are_all_right(guesser, tiny_corpus, tmp_path):
    either = [Question("1", each.question, ("Paris", "Lima"), {}) for each in tiny.QUESTIONS]
    searcher = Breaking(tiny_corpus, {0}, GrepSeekError("the server went away"))
    recipe = tiny.recipe(grpo={"steps": 1, "rollouts": 5, "micro_batch": 5, "temperature": 0.3})
    train_grpo(recipe, guesser, either, searcher, tmp_path, resume=False)
    [row] = read_rows(tmp_path / "metrics.jsonl")
    assert (row["failure_rate"], row["grad_norm"], row["reward"]) == (pytest.approx(1 / 10), 0, 1)


def test_vllm_is_asked_for_no_more_sequences_than_the_sampling_batch(guesser, tiny_corpus, tmp_path):
    recipe = tiny.recipe(grpo={"sampling_batch": 3})
    with (
        patch("grepseek.training.trl.grpo._uses_vllm", return_value=True),
        patch("trl.trainer.grpo_trainer.VLLMGeneration", autospec=True) as generation,
    ):
        SearchTrainer(tiny.plan(recipe, guesser, tmp_path), tiny.QUESTIONS, tiny_corpus)
    assert generation.call_args.kwargs["max_num_seqs"] == 3


@pytest.mark.parametrize("lora", [None, {"rank": 2}])
def test_a_resumed_run_is_the_run_that_was_never_interrupted(guesser, sft_run, tiny_corpus, tmp_path, lora):
    grpo = {"steps": 4, "updates": 2, "micro_batch": 2, "checkpoint_every": 2, "learning_rate": 1e-3}
    recipe = tiny.recipe(grpo=grpo, lora=lora, activation_checkpointing=lora is not None)
    more = [
        Question("2", f"{question.question}?", question.golden_answers, {}) for question in tiny.QUESTIONS
    ]
    questions = [*tiny.QUESTIONS, *more, *tiny.QUESTIONS]
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    train_grpo(recipe, guesser, questions, tiny_corpus, whole, resume=False)
    rows = list(read_rows(whole / "metrics.jsonl"))

    # It dies in the fourth step, with the third logged but not saved, and a checkpoint half written.
    searches = round(sum(8 * row["calls"] for row in rows[:3]))
    with pytest.raises(KeyboardInterrupt):
        dying = Breaking(tiny_corpus, {searches}, KeyboardInterrupt())
        train_grpo(recipe, guesser, questions, dying, broken, resume=False)
    assert len(list(read_rows(broken / "metrics.jsonl"))) == 3 and not (broken / "model").exists()
    (broken / "checkpoints/checkpoint-8").mkdir()
    (broken / "checkpoints/checkpoint-8/trainer_state.json").write_text('{"global_st')
    train_grpo(recipe, guesser, questions, tiny_corpus, broken, resume=True)
    # Resuming a finished run only exports it again.
    train_grpo(recipe, guesser, questions, tiny_corpus, broken, resume=True)

    def timeless(row):
        return {name: value for name, value in row.items() if "seconds" not in name}

    assert [timeless(row) for row in read_rows(broken / "metrics.jsonl")] == [timeless(row) for row in rows]
    start, expected, actual = (tiny.weights_of(folder / "model") for folder in (sft_run, whole, broken))
    torch.testing.assert_close(actual, expected)
    assert any(not start[name].equal(expected[name]) for name in start)


def test_too_few_usable_questions_are_reported(guesser, tiny_corpus, tmp_path, caplog):
    questions = [
        tiny.QUESTIONS[0],
        Question("bare", "Who?", (), {}),
        Question("long", "z" * 2000, ("a",), {}),
    ]
    with pytest.raises(GrepSeekError, match=r"a step takes 2 questions .* and 1 are usable"):
        train_grpo(tiny.recipe(), guesser, questions, tiny_corpus, tmp_path, resume=False)
    assert "no gold answer, such as 'bare'" in caplog.text and "over 1024 tokens" in caplog.text
