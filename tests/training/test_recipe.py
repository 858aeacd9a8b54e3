import pytest

from grepseek.base.errors import GrepSeekError
from grepseek.training.recipe import BUILT_IN_RECIPES, Recipe, load_recipe
from tests.conftest import ROOT
from tests.training import tiny


def test_the_defaults_are_the_papers():
    paper = load_recipe("paper")
    prompt = {"system_prompt": "Mine."}
    plans = [tiny.plan(each) for each in (load_recipe("paper", episode=prompt), Recipe(episode=prompt))]
    assert plans[0].settings.model_dump() == plans[1].settings.model_dump()
    assert paper.model_dump(exclude={"episode"}) == Recipe().model_dump(exclude={"episode"})
    assert (paper.sft.epochs, paper.sft.batch, paper.sft.learning_rate) == (1, 32, 5e-6)
    assert (paper.grpo.steps, paper.grpo.questions, paper.grpo.rollouts, paper.grpo.updates) == (
        200,
        256,
        5,
        8,
    )
    assert (paper.episode.context_tokens, paper.episode.max_turns, paper.lora) == (16384, 6, None)


@pytest.mark.parametrize("name", [*BUILT_IN_RECIPES, str(ROOT / "benchmarks/learn/recipe.toml")])
def test_every_shipped_recipe_loads(name):
    assert load_recipe(name).episode.chosen().chosen()["tool_max_tokens"] > 0


def test_overrides_are_toml_values_or_bare_text():
    overrides = ["grpo.steps=3", "lora.rank = 4", "reward.metric=em", "episode.system_prompt=Say 1 = 1."]
    recipe = load_recipe("paper", [*overrides, "sft.learning_rate=1"])
    assert (recipe.grpo.steps, recipe.lora.rank, recipe.reward.metric) == (3, 4, "em")
    assert (recipe.episode.system_prompt, recipe.sft.learning_rate) == ("Say 1 = 1.", 1.0)
    assert load_recipe("paper", {"lora.rank": 4}).lora.rank == 4


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("grpo.step=3", r"no setting grpo.step \(did you mean grpo.steps\?\)"),
        ("grpo.steps=0", "grpo.steps: .*greater than 0"),
        ("grpo.steps=true", "grpo.steps: .*integer"),
        ("grpo.learning_rate=nan", "grpo.learning_rate"),
        ("grpo.rollouts=1", "grpo.rollouts"),
        ("grpo.updates=7", "256 questions cannot be split into 7"),
        ("verl.ulysses=3", "ulysses = 3 does not divide the 4 GPUs"),
        ("grpo.steps.more=1", "steps is not a section"),
        ("grpo.steps", "KEY=VALUE"),
        ("episode.system_prompt= ", "episode.system_prompt is empty"),
        ("episode.general=true", "no setting episode.general"),
        ("format=2", "format"),
    ],
)
def test_a_bad_setting_is_named(override, message):
    with pytest.raises(GrepSeekError, match=message):
        load_recipe("paper", [override])


def test_a_file_saved_on_windows_loads(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b"\xef\xbb\xbf[grpo]\r\nsteps = 7\r\n")
    assert load_recipe(str(path)).grpo.steps == 7


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "Built in are cpu, lora, paper"), (b"steps: 3", "not valid TOML"), (b"\xff\xfea\0", "not UTF-8")],
)
def test_an_unreadable_recipe_says_why(tmp_path, content, message):
    path = tmp_path / "mine.toml"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(GrepSeekError, match=message):
        load_recipe(str(path))
