"""From a folder of documents to a scored agent, with only the names that `grepseek` exports."""

import json
import subprocess
import sys

import grepseek
from tests.training import tiny

RECIPE = """
activation_checkpointing = false
[sft]
steps = 40
batch = 2
micro_batch = 2
learning_rate = 2e-2
schedule = "cosine"
checkpoint_every = 40
"""


def test_documents_become_a_trained_and_scored_agent(tmp_path):
    notes, questions = tmp_path / "notes", tmp_path / "questions.csv"
    notes.mkdir()
    for country, city in tiny.CAPITALS.items():
        (notes / f"{country}.md").write_text(f"# {country}\n\nThe capital of {country} is {city}.\n")
    questions.write_text("question,answer\nCapital of France?,Paris\nCapital of Peru?,Lima\n")
    (tmp_path / "recipe.toml").write_text(RECIPE)

    taught = {"system_prompt": "Look it up.", "assist": True, "brief": True}
    taught |= {"max_turns": 2, "tool_max_tokens": 40}
    assert grepseek.cold_start(notes, questions, tmp_path / "cold", head=1, **taught)["kept"] == 2

    rows = map(json.loads, (tmp_path / "cold/sft.jsonl").read_text().splitlines())
    blank = tiny.save_random_qwen(tmp_path / "blank", [row["messages"] for row in rows])
    model = grepseek.train_sft(
        tmp_path / "cold", tmp_path / "sft", recipe=tmp_path / "recipe.toml", model=blank
    )

    with grepseek.open_corpus(notes) as corpus:
        agent = grepseek.Agent(corpus, model, temperature=0, max_tokens_per_turn=40)
        scores = grepseek.evaluate(agent, questions, tmp_path / "eval")
    assert agent.settings.model_dump(include=set(taught)) == taught
    # It is asked what it was taught, so this shows that each step hands on the same conversation.
    assert (scores["micro_f1"], scores["stop_reasons"]["answer"]) == (1, 2)


def test_the_workflows_load_none_of_the_training_extra_until_they_train():
    script = "import sys; from grepseek import cold_start, train_grpo, train_sft; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "transformers", "pyarrow", "matplotlib", "ray"} & set(loaded)
