"""The check of a small model's answer, with the real reader and reranker and a model that is scripted."""

import json
from random import Random

import pytest

import grepseek
from benchmarks.tiny.table import own_answers
from grepseek.agent import AssistantTurn, Episode, Trajectory, resolve_settings
from grepseek.agent.checking.confidence import shift_for_folder
from grepseek.agent.checking.disagreement import _may_be_equal
from grepseek.agent.checking.question import AskedQuestion
from grepseek.agent.checking.reading import Reading
from grepseek.agent.checking.verdict import sure_verdict
from grepseek.agent.dialects.brief.unseen import not_in
from grepseek.base.hub import hub_file
from grepseek.models import DEFAULT_MODEL, ModelDescription
from grepseek.models.record import read_record, save_record
from grepseek.models.settings import Settings
from grepseek.runtime.encoders import reader as reader_module
from grepseek.runtime.encoders.models import READER
from grepseek.text import Passage, around_mark, citation, figures_in
from grepseek.training.inputs import PAPER_FORMAT
from tests.scripted import ScriptedModel, answer, call

FILES = {
    "lease.md": "The lease begins on 1 August 2025 and ends on 31 August 2027. Pets are not allowed.\n",
    "plumber.txt": "Invoice 88\n\nThe plumber's bill for the new tap is £222.50, to be paid by 9 May 2026.\n",
    "gym.md": "# Gym\n\nThe gym costs £39 a month.\n",
    "gym-mail.txt": "From April the gym costs £44 a month.\n",
    "shed.md": "The fee for the shed is £60 a year, payable in March.\n",
    "shed.eml": "From: Plots <plots@example.com>\nDate: Mon, 02 Mar 2026 10:00:00 +0000\nSubject: News\n\n"
    "Hello all,\nthe fee for the shed will rise to £75 a year from June.\n",
    "shed-receipt.txt": "Received with thanks: the fee for the shed, £60 a year.\n",
    "offices.csv": "Office,Phone\nLos Angeles,555-0101\n",
    "passports.csv": "Name,Passport expires\nTheo,2027-02-08\nIsla,2031-09-30\n",
    "garage.txt": "Die Garage kostet 80 Euro im Monat, und der Vertrag ist nicht befristet.\n",
}


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    with grepseek.open_corpus(folder) as corpus:
        yield corpus


def agent_proposing(proposal, corpus, command=None):
    def script(messages):
        if len(messages) > 2:
            return answer(proposal, f"Answer: {proposal}")
        return call(command or f'find "{messages[1]["content"].removeprefix("Query: ")}" | head -n 2')

    checked = Settings(checks_support=True, brief=True)
    return grepseek.Agent(corpus, ScriptedModel(script), assist=True, dialect="paper", defaults=checked)


@pytest.mark.parametrize(
    ("question", "proposal", "expected", "file"),
    [
        ("When does the lease end?", "31 August 2027", "31 August 2027", "lease.md"),
        ("When does the lease end?", "1 August 2027", "31 August 2027", "lease.md"),
        ("When does the lease end?", "The documents do not say.", "31 August 2027", "lease.md"),
        ("How much is the plumber's bill?", "£26", "£222.50", "plumber.txt"),
        ("How much is the plumber's bill?", "222", "£222.50", "plumber.txt"),
        ("When does Theo's passport expire?", "2027-02-08", "2027-02-08", "passports.csv"),
        ("What is the phone of the Los Angeles office?", "555-0101", "555-0101", "offices.csv"),
        ("Are pets allowed?", "no", "No: Pets are not allowed.", "lease.md"),
        ("Are pets allowed?", "Pets are not allowed. So yes.", "Pets are not allowed.", "lease.md"),
    ],
)
def test_the_answer_is_the_passages_whatever_the_model_proposed(
    reader, notes, question, proposal, expected, file
):
    trajectory = agent_proposing(proposal, notes).ask(question)
    assert (trajectory.stop_reason, trajectory.answer, trajectory.withheld) == ("answer", expected, None)
    assert [source["file"] for source in trajectory.sources] == [file]


def test_no_proposal_gets_an_answer_printed_that_its_source_lacks(reader, demo):
    random, given = Random(0), 0
    passages = [Passage.parse(line) for line in demo.path.read_text().splitlines()]
    for passage in random.sample(passages, 20):
        words = passage.text.split()
        start = random.randrange(len(words) - 3)
        part = " ".join(words[start : start + 3])
        proposal = random.choice([part, part[1:], part.upper(), f"{part} 1999", "yes", "", "\ud800 (", "."])
        question = random.choice(["What is {}?", "Where is {}?", "When was {} born?", "Is {} old?"])
        trajectory = agent_proposing(proposal, demo).ask(question.format(passage.title))
        assert (trajectory.answer is not None) == (trajectory.stop_reason == "answer")
        if trajectory.answer:
            given += 1
            said = trajectory.answer.removeprefix("Yes: ").removeprefix("No: ")
            assert said in citation(trajectory.sources[0])
    assert given >= 3


@pytest.mark.parametrize(
    ("text", "part", "whole"),
    [
        ("It costs £1,450.00 in all.", "450", "£1,450.00"),
        ("The balance is -£20.10 today.", "20.10", "-£20.10"),
        ("It fell to -5 overnight.", "5", "-5"),
        ("It is $3 million, or 12 500 EUR.", "3", "$3 million"),
        ("It is $3 million, or 12 500 EUR.", "500", "12 500 EUR"),
        ("Take .5 mg at night.", "5 mg", ".5 mg"),
        ("a | .5 | b", "| .5", ".5"),
        ("Ask Mr O'Brien at 10:30 pm.", "Brien at 10:30", "O'Brien at 10:30 pm"),
        ("Theft isn't covered.", "t covered", "isn't covered"),
        ("The rate is 4.5% a year.", "4", "4.5%"),
        ("It ends on 31 August 2027.", "1 August", "31 August"),
        ("Policy HH-5520, renewed.", "5520,", "HH-5520"),
        ("It is the Enterprise (NCC-1701).", "Enterprise (NCC-1701", "Enterprise (NCC-1701)"),
    ],
)
def test_a_span_is_never_part_of_a_word_or_an_amount(text, part, whole):
    start = text.index(part)
    assert Reading(Passage(text), 0, []).span(start, start + len(part)).text == whole


@pytest.mark.parametrize(
    ("question", "sentence", "model_says_yes", "verdict"),
    [
        ("Is the rent 950?", "The rent is 950.", True, True),
        ("Is the rent 950?", "The rent is 950.", False, None),
        ("Is the rent 900?", "The rent is 950.", True, None),
        ("Is the rent 900?", "The rent rose from 900 to 950.", True, None),
        ("Is the office open on Sunday?", "The office is closed on Sunday.", True, None),
        ("Can I keep a dog?", "Tenants are unable to keep a dog.", True, None),
        ("Are pets allowed?", "Pets are allowed at no extra charge.", False, None),
        ("Is it refundable?", "It is non-refundable.", True, None),
        ("Is parking free?", "There is no charge for parking.", False, None),
        ("Is parking free?", "Parking is not free.", False, False),
    ],
)
def test_a_yes_or_no_is_said_only_if_its_sentence_plainly_says_it(
    question, sentence, model_says_yes, verdict
):
    assert sure_verdict(AskedQuestion(question), sentence, model_says_yes) == verdict


def test_training_has_the_default_model_write_its_own_first_turn(demo):
    settings = resolve_settings(ModelDescription.of_files(DEFAULT_MODEL), demo, PAPER_FORMAT)
    assert not Episode("Who?", settings, strict=True).turns and not settings.rerank


def test_a_guess_is_withheld_from_the_answer_and_from_all_that_is_shown_on_the_way(reader, notes):
    turns, streamed = [], []
    trajectory = agent_proposing("2027-02-08", notes).ask(
        "When does Gran's passport expire?",
        on_turn=turns.append,
        on_text=lambda *piece: streamed.append(piece),
    )
    assert (trajectory.stop_reason, trajectory.answer, trajectory.sources) == ("not_sure", None, None)
    assert around_mark(trajectory.closest[0])[1] == trajectory.withheld == trajectory.best_guess
    assert f"«{trajectory.withheld}»" in grepseek.as_markdown([trajectory])
    said = [turn.parsed for turn in turns if isinstance(turn, AssistantTurn)]
    assert (said[-1].answer, said[-1].reasoning, streamed) == (None, "", [])
    stored = Trajectory.from_row(json.loads(json.dumps(trajectory.to_row())))
    assert stored.to_row() == trajectory.to_row() and stored.to_row()["prediction"] is None


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How much does the gym cost a month?", {"£39", "£44"}),
        ("How much is the fee for my shed?", {"£60", "£75"}),
    ],
)
def test_two_documents_that_differ_are_both_shown(reader, notes, question, expected):
    trajectory = agent_proposing(min(expected), notes).ask(question)
    assert (trajectory.stop_reason, trajectory.answer) == ("not_sure", None)
    marked = {around_mark(source)[1].split()[0] for source in trajectory.closest}
    assert marked == expected and "different answers" in trajectory.doubt


@pytest.mark.parametrize(
    ("one", "other", "is_equal"),
    [
        ("2 months", "2 weeks", False),
        ("£50", "$50", False),
        ("£950", "£955", False),
        ("1 August 2027", "31 August 2027", False),
        ("31 August", "31/08/2027", True),
        ("2pm", "14:00", True),
        ("12 months", "1 year", True),
    ],
)
def test_figures_are_compared_by_their_values(one, other, is_equal):
    assert _may_be_equal(*figures_in(one), *figures_in(other)) == is_equal


def test_another_language_gets_passages(reader, notes):
    trajectory = agent_proposing("80 Euro", notes).ask("Was kostet die Garage?")
    assert (trajectory.stop_reason, trajectory.answer) == ("not_sure", None)
    assert "only from English" in trajectory.doubt and trajectory.closest[0]["file"] == "garage.txt"


def test_with_no_passage_nothing_is_found(reader, notes):
    trajectory = agent_proposing("Eiffel", notes).ask("Who tuned that piano?")
    assert (trajectory.stop_reason, trajectory.answer) == ("not_found", None)
    assert trajectory.doubt.startswith("Nothing found")


def test_with_no_reader_no_answer_is_given_and_the_cause_is(reader, notes, hub, monkeypatch, tmp_path):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path))
    monkeypatch.setattr(reader_module, "_shared", reader_module.Reader())
    trajectory = agent_proposing("31 August 2027", notes).ask("When does the lease end?")
    assert (trajectory.stop_reason, trajectory.answer) == ("not_sure", None)
    assert f"cannot fetch {READER.name}" in trajectory.doubt and trajectory.closest[0]["file"] == "lease.md"
    (tmp_path / "own.txt").write_text("When does the lease end?")
    with pytest.raises(grepseek.GrepSeekError, match="No answer could be checked"):
        grepseek.evaluate(agent_proposing("2027", notes), tmp_path / "own.txt", tmp_path / "run")


def test_a_second_hop_is_read_from_the_article_that_the_first_names(reader, tmp_path):
    articles = {
        "Orlock Mill": "Orlock Mill is a watermill on the Senna. It was designed by Edda Vorn.",
        "Edda Vorn": "Edda Vorn (born 4 May 1831) was a Danish engineer.",
        "Tam Brill": "Tam Brill (born 9 June 1902) was a painter.",
    }
    lines = (
        json.dumps({"id": name, "contents": f"{name}\n{text}"}) + "\n" for name, text in articles.items()
    )
    (tmp_path / "wiki.jsonl").write_text("".join(lines))
    with grepseek.open_corpus(tmp_path / "wiki.jsonl") as corpus:
        agent = agent_proposing("1874", corpus, 'find "Orlock Mill" | head -n 1')
        assert agent.ask("When was the designer of Orlock Mill born?").best_guess == "4 May 1831"


def test_an_evaluation_scores_the_best_guess_and_counts_the_answers(reader, notes, tmp_path):
    asked = {"When does the lease end?": "31 August 2027", "How much does the gym cost a month?": "£44 £39"}
    asked |= {"Are pets allowed?": "no", "How much is the plumber's bill?": "unpaid"}
    rows = [json.dumps({"question": question, "answer": gold}) for question, gold in asked.items()]
    (tmp_path / "own.jsonl").write_text("\n".join(rows))
    overall = grepseek.evaluate(agent_proposing("no", notes), tmp_path / "own.jsonl", tmp_path / "run")
    assert (overall["micro_answered"], overall["micro_right"]) == (3 / 4, 2 / 3)
    rows = list(map(json.loads, (tmp_path / "run/own/predictions.jsonl").read_text().splitlines()))
    (withheld,) = [row for row in rows if row["stop_reason"] == "not_sure"]
    assert withheld["prediction"] is None and withheld["f1"] >= 0.5
    assert sorted(row["f1"] for row in own_answers({"own": rows})["own"]) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("question", "is_yes_or_no", "kind"),
    [
        ("can i keep a cat", True, ""),
        ("When I leave, do I get the deposit back?", True, ""),
        ("Can you tell me when the lease ends?", False, ""),
        ("The school, or madrasa, is located in which country?", False, "place"),
        ("Do you know the wifi password?", False, ""),
        ("May 2024 electricity bill total", False, "quantity"),
        ("What time does the flight leave?", False, "time"),
        ("How much notice must I give?", False, "duration"),
    ],
)
def test_what_a_question_wants(question, is_yes_or_no, kind):
    assert (AskedQuestion(question).is_yes_or_no, AskedQuestion(question).kind) == (is_yes_or_no, kind)


def test_the_reader_agrees_with_transformers(reader):
    torch, peft = pytest.importorskip("torch"), pytest.importorskip("peft")
    import transformers

    folder = hub_file(READER.name, "config.json", kind="model", remedy="").parent
    model = peft.PeftModel.from_pretrained(
        transformers.AutoModelForQuestionAnswering.from_pretrained(folder), READER.adapter
    )
    question, text = (
        "Who gets the rent?",
        "Lease: The tenant pays £1,450 a month to Jørn Utzon. Pets are banned.",
    )
    pair = transformers.RobertaTokenizerFast.from_pretrained(folder)(question, text, return_tensors="pt")
    with torch.no_grad():
        output = model.eval()(**pair)
    (tokens,) = reader.read(question, [text])
    for logits, ours in ((output.start_logits[0], "opens"), (output.end_logits[0], "closes")):
        theirs = (logits[-len(tokens) - 1 : -1] - logits[0]).tolist()
        assert [getattr(token, ours) for token in tokens] == pytest.approx(theirs, abs=1)
    first, last = max(tokens, key=lambda each: each.opens), max(tokens, key=lambda each: each.closes)
    assert text[first.start : last.end] == "Jørn Utzon"


def test_a_word_is_seen_by_its_stem_and_a_number_only_whole():
    assert not_in("Directed in 1234567.", ["director", "1234567", "1234599"]) == ["1234599"]


def test_a_record_keeps_the_check(tmp_path):
    save_record(Settings(system_prompt="Search.", checks_support=True), tmp_path)
    assert read_record(str(tmp_path)).checks_support


def test_a_small_folder_earns_more_confidence_than_a_large_one():
    shifts = [shift_for_folder(size) for size in (1, 10**4, 10**6, 10**9, 10**12)]
    assert shifts[0] == shifts[1] > shifts[2] > shifts[3] == shifts[4]
