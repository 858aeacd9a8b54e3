"""The paper's seven benchmarks, and the figures that it reports for them."""

from dataclasses import dataclass, replace

from grepseek.base import GrepSeekError, hub_file, setting
from grepseek.runs.questions import Question, read_questions

REPOSITORY = "RUC-NLPIR/FlashRAG_datasets"


@dataclass(frozen=True, slots=True)
class Benchmark:
    split: str
    rows: int
    paper_em: float
    paper_f1: float


BENCHMARKS = {
    "nq": Benchmark("test", 3_610, 0.4047, 0.5223),
    "triviaqa": Benchmark("test", 11_313, 0.6925, 0.7673),
    "popqa": Benchmark("test", 14_267, 0.4363, 0.4861),
    "hotpotqa": Benchmark("dev", 7_405, 0.4949, 0.6231),
    "2wikimultihopqa": Benchmark("dev", 12_576, 0.4627, 0.5178),
    "musique": Benchmark("dev", 2_417, 0.2143, 0.3006),
    "bamboogle": Benchmark("test", 125, 0.5120, 0.6212),
}
PAPER_MICRO_EM = 0.4948
PAPER_MICRO_F1 = 0.5691


def benchmark_names(text: str) -> list[str]:
    """Read "all", or names with commas between them."""
    names = list(dict.fromkeys(text.lower().replace(",", " ").split()))
    if names == ["all"]:
        return list(BENCHMARKS)
    if unknown := [name for name in names or [text] if name not in BENCHMARKS]:
        raise GrepSeekError(
            f"{unknown[0]!r} is not a benchmark; choose 'all', or from {', '.join(BENCHMARKS)}"
        )
    return names


def load_benchmark(name: str, split: str | None = None, *, cache: str | None = None) -> list[Question]:
    """A benchmark's questions, from the paper's split unless another is named. Ids are `{name}_{id}`."""
    path = hub_file(
        REPOSITORY,
        f"{name}/{split or BENCHMARKS[name].split}.jsonl",
        kind="dataset",
        remedy=f"If you have the file, pass it as {setting('questions')}",
        cache=cache,
    )
    return [replace(question, id=f"{name}_{question.id}") for question in read_questions(path)]
