"""The check of what a claim says. The claims are model-labelled."""

import pytest

from grepseek.agent.evidence.attaching import attach_citations
from grepseek.agent.evidence.citations import check_citations

PASSAGES = [
    (
        "Lease of 14B Alder Row",
        "The term ends on 31 August 2027. The rent is $1,200 a month and the deposit is $1,800. "
        "The tenant may not keep pets. Either party must give at least two months' notice. "
        "The landlord is Miriam Okafor, and the agent is Tom Reyes. Parking costs $75 a month.",
    ),
    (
        "Water bill",
        "Item | 2025 | 2026\nFresh water | £118.40 | £126.50\nSewerage | £90.10 | £95.50\n"
        "Total | £208.50 | £222.00\nPay before 2026-11-14, quoting QX7T2M. Call 0345 672 3723.",
    ),
    (
        "Annual report",
        "Revenue rose to $1,234,000 in 2024, from $980,000 in 2023. Halden Marine employs 48 people at "
        "three sites in Norway. It was founded by Ingrid Solberg in 1987.",
    ),
    ("Mietvertrag", "Die Miete beträgt 1.200,50 € im Monat. Der Vertrag endet am 31. März 2028 in München."),
    (
        "Travel policy",
        "The policy does not cover skiing, diving or climbing. Baggage is covered up to 20 kg. "
        "Claims must be made within 30 days. The desk is open Monday to Friday, 9:00 to 17:30. "
        "Guests are not allowed without written consent.",
    ),
    ("Offer", "The fee is ~~$500~~ $650. ~~Breakfast is served daily.~~ Ask Priya Nair for the key."),
]
SHOWN = {
    at: {"number": at, "title": title, "text": text, "file": f"{title.lower().replace(' ', '_')}_2022.pdf"}
    for at, (title, text) in enumerate(PASSAGES, 1)
}


def problems(answer, question="", shown=SHOWN):
    return [fault["problem"] for fault in check_citations(answer, shown, [question])[1]]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("When does the lease end?", "31 August 2027 [1]"),
        ("When does the lease end?", "It runs until 2027-08-31 [1]."),
        ("When does the lease end?", "In August 2027, on the 31st [1]."),
        ("What is the total for 2026?", "£222.00 [2]"),
        ("What is the water bill?", "£222\n[2]"),
        ("What is the rent?", "You pay twelve hundred dollars monthly [1]."),
        ("What is the rent?", "1. The rent for 14B Alder Row is USD 1200, on page 3 [1]."),
        ("What is the rent?", "The rent is $1,200 [1]. So that is $14,400 a year."),
        ("What is the rent?", "Over 12 months the rent comes to $14,400 [1]."),
        ("What do I pay to move in?", "$3,000 [1]"),
        ("What do I pay each month?", "$1,200 + $75 = $1,275 [1]"),
        ("What would six months cost?", "$7,200 [1]"),
        ("When must I give notice?", "By 30 June 2027, two months before the end [1]."),
        ("How much notice?", "No less than 2 months [1]."),
        ("How much notice?", "About 60 days [1]."),
        ("Who is the landlord?", "Miriam Okafor [1]"),
        ("Who is the agent?", "Mr Reyes is the agent [1]."),
        ("Can I keep a dog?", "No, pets are prohibited [1]."),
        ("Can the tenant keep pets?", "No [1]."),
        ("Is the rent $9,999?", "No, the rent is not $9,999 but $1,200 [1]."),
        ("What does Jo Lind pay?", "Jo Lind pays $1,200 under the 2022 lease [1]."),
        ("", "Sewerage cost £90.10 in 2025 and £95.50 in 2026 [2]."),
        ("", "The total went up by £13.50, or about 6.5% [2]."),
        ("", "Pay by November 14, 2026, and call 03456723723 with QX7T2M [2]."),
        ("", "Do not pay after 14/11/2026 [2]."),
        ("", "Revenue grew to $1.2 million in 2024 [3]."),
        ("", "Revenue was nearly $1 million in 2023 [3]."),
        ("", "The Norwegian firm has forty-eight staff at 3 sites [3]."),
        ("", "Solberg founded it in the 1980s [3]."),
        ("", "The rent is €1,200.50 a month, and the contract ends in Munich on March 31, 2028 [4]."),
        ("", "Die Kaution für die Wohnung beträgt 1.800 $ [1]."),
        ("", "租金是每月1200美元，2027年8月31日到期[1]。"),
        ("", "Diving is not covered [5]."),
        ("", "Baggage over 20 kg is not covered [5]."),
        ("", "Guests are allowed with written consent [5]."),
        ("", "On Wednesdays the desk closes at 5:30 pm [5]."),
        ("", "The fee is $650 [6]."),
        ("", "The fee was originally $500 [6]."),
        ("", "The rent is $1,200 [1] and the fee is $650 [6], or $1,850 together."),
        ("", 'It says "The tenant may not ... pets" [1].'),
        ("What was the rent in 2019?", "The documents do not say what it was in 2019 or 2020 [1]."),
    ],
)
def test_a_true_claim_raises_no_alarm(question, answer):
    assert problems(answer, question) == []


@pytest.mark.parametrize(
    ("question", "answer", "problem"),
    [
        ("", "The rent is $9,999 [1]", '[1] does not give "$9,999".'),
        ("Is the rent $9,999?", "Yes, the rent is $9,999 [1].", '[1] does not give "$9,999".'),
        ("", "It does not say for 2019, but the rent is $999 [1].", '[1] does not give "$999".'),
        ("", "The rent is $2,100 [1].", '[1] does not give "$2,100".'),
        ("", "The rent is €1,200 [1].", '[1] does not give "€1,200".'),
        ("", "The rent is $1,200 a week [1].", '[1] does not give "$1,200 a week".'),
        ("", "The rent is $1,200 [3].", '[3] does not give "$1,200".'),
        ("", "Rent and parking total $1,285 [1].", '[1] does not give "$1,285".'),
        ("", "Give two weeks' notice [1].", '[1] does not give "two weeks".'),
        ("", "Give one month's notice [1].", '[1] does not give "one month".'),
        ("", "13 August 2027 [1]", '[1] does not give "13 August 2027".'),
        ("", "It ends on 31 August 2028 [1].", '[1] does not give "31 August 2028".'),
        ("", "Revenue was $1.2 billion [3].", '[3] does not give "$1.2 billion".'),
        ("", "It has four sites [3].", '[3] does not give "four".'),
        ("", "The desk closes at 6:30 pm [5].", '[5] does not give "6:30 pm".'),
        ("", "The desk is open on Saturday [5].", '[5] does not mention "Saturday".'),
        ("", "Quote QX7T2N [2].", '[2] does not mention "QX7T2N".'),
        ("", "The landlord is Miriam Okoro [1].", '[1] does not mention "Miriam Okoro".'),
        ("", "The landlord is Miriam Reyes [1].", '[1] does not mention "Miriam Reyes".'),
        ("Who founded it?", "Berg [3]", '[3] does not mention "Berg".'),
        ("", "The rent is $1,800 [1].", 'give "$1,800" for something else: "the deposit is $1,800".'),
        ("What is the deposit?", "$1,200 [1]", 'seems to give "$1,200" for something else'),
        ("", "The landlord is Tom Reyes [1].", 'seems to give "Tom Reyes" for something else'),
        ("", "Revenue was $980,000 in 2024 [3].", 'seems to give "$980,000" for something else'),
        ("", "Sewerage cost £126.50 in 2026 [2].", '[2] seems to give "£126.50" for another row or column.'),
        ("", "Sewerage cost £90.10 in 2026 [2].", '[2] seems to give "£90.10" for another row or column.'),
        ("", "The tenant may keep pets [1].", 'say the opposite: "The tenant may not keep pets".'),
        ("", "Pets are allowed [1].", "seems to say the opposite"),
        ("Can the tenant keep pets?", "Yes [1].", "seems to say the opposite"),
        ("", "The policy covers diving [5].", "seems to say the opposite"),
        ("", "Baggage is not covered [5].", "seems to say the opposite"),
        ("", "You must give at most two months' notice [1].", "seems to say the opposite"),
        ("", "Pay after 14 November 2026 [2].", "seems to say the opposite"),
        ("", "Revenue fell to $1,234,000 in 2024 [3].", "seems to say the opposite"),
        ("", 'You "may ... keep pets" [1].', 'a negation that the quotation "may ... keep pets" leaves out.'),
        ("", "The fee is $500 [6].", '[6] has "$500" only in text that is struck out.'),
        ("", '"Breakfast is served" [6]', 'quotation "Breakfast is served" only in text that is struck out.'),
        ("", "Breakfast is served [6].", "[6] says that only in text that is struck out."),
    ],
)
def test_a_false_claim_is_flagged_and_its_passage_is_no_source(question, answer, problem):
    sources, [fault] = check_citations(answer, SHOWN, [question])
    assert problem in fault["problem"] and sources == []


@pytest.mark.parametrize(
    ("passage", "true", "false"),
    [
        (
            "Cover runs from 1 March 2026 to 28 February 2027.",
            "It ends on 28/02/2027",
            "It ends on 1 March 2026",
        ),
        ("Meals cost $65 at home and $95 abroad.", "Meals abroad cost $95", "Meals abroad cost $65"),
        (
            "Outbound: departs 09:45\nReturn: BA 821, departs 18:20",
            "The return is BA821",
            "The return departs 09:45",
        ),
        ("(in millions) | 2023 | 2022\nIncome | 1,058 | 815", "Income rose by $243 million", "$815 billion"),
        ("You get 25 days and 8 bank holidays.", "That is 33 days in total", "That is 35 days in total"),
        ("The cost is £145, with a deposit of £40.", "The balance is £105", "The balance is £115"),
        ("It lasts 7 years, and has three parts.", "It lasts 84 months", "It lasts 10 years"),
        ("Of 400 staff, 240 are in Oslo.", "About 60% are in Oslo", "About 40% are in Oslo"),
        ("Holm mapped it in 1874.", "That was in the 19th century", "That was in the 18th century"),
        ("Stay from 12 June to 16 June.", "You stay for four nights", "You stay for six nights"),
        ("Tickets are non-refundable.", "Tickets cannot be refunded", "Tickets are refundable"),
        ("Take one capsule, after meals.", "Do not take it before meals", "Take one capsule before meals"),
        ("You cannot change the runtime.", "The runtime is fixed", "You can change the runtime"),
        (
            "F22 means low pressure; F28 means no ignition.",
            "F22 means low pressure",
            "F28 means low pressure",
        ),
    ],
)
def test_a_claim_is_told_from_one_that_is_nearly_the_same(passage, true, false):
    shown = {1: {"number": 1, "title": "", "text": passage}}
    assert problems(f"{true} [1].", shown=shown) == []
    assert problems(f"{false} [1].", shown=shown) != []


def test_an_uncited_figure_after_a_cited_one_is_flagged():
    assert problems("The rent is $1,200 [1]. The deposit is $5,000.") == [
        '"$5,000" has no citation, and no cited passage gives it.'
    ]
    assert problems("The rent is $1,200 [1], and the deposit $5,000.") == ['[1] does not give "$5,000".']


def test_each_citation_in_a_sentence_is_for_the_words_before_it():
    sources, faults = check_citations("The rent is $1,200 [1] and the fee is $1,800 [6].", SHOWN)
    assert ([each["number"] for each in sources], [each["numbers"] for each in faults]) == ([1], [[6]])


def test_a_looping_answer_has_each_fault_once():
    assert len(problems("The rent is $9,999 [1]. " * 2000)) == 1


FOOTNOTED = {
    1: {"number": 1, "title": "Opera", "text": "It was opened in 1973.[2] Utzon designed it.[7]"},
    2: {"number": 2, "title": "Tower", "text": "Eiffel built the tower."},
}


@pytest.mark.parametrize(
    "answer",
    [
        'It "was opened in 1973.[2] Utzon designed it" [1].',
        'It "was opened in 1973. Utzon designed it" [1].',
        'It "was opened in 1973.[2]" [1]',
        'It "was opened in 1973.⟦2⟧" [1]',
        "It was opened in 1973.[2] Utzon designed it.[7] [1]",
    ],
)
def test_a_documents_own_mark_is_no_citation(answer):
    sources, faults = check_citations(answer, FOOTNOTED)
    assert ([each["number"] for each in sources], faults) == ([1], [])


def test_a_copied_mark_gives_way_to_the_right_number():
    assert attach_citations("It was opened in 1973.[2]", FOOTNOTED, "") == "It was opened in 1973.⟦2⟧ [1]"


@pytest.mark.parametrize(
    ("question", "answer", "attached"),
    [
        ("When does the lease end?", "31 August 2027", "31 August 2027 [1]"),
        ("What is the water bill?", "£222.00\n", "£222.00 [2]\n"),
        ("Who is the landlord?", "**Miriam Okafor**.", "**Miriam Okafor** [1]."),
        ("", "The rent is $1,200. The fee is $650.", "The rent is $1,200 [1]. The fee is $650 [6]."),
        (
            "",
            "- Diving is not covered\n- I hope that helps",
            "- Diving is not covered [5]\n- I hope that helps",
        ),
        ("What does a year's rent come to?", "$14,400 a year.", "$14,400 a year."),
    ],
)
def test_a_citation_is_attached_where_a_passage_has_the_claim(question, answer, attached):
    assert attach_citations(answer, SHOWN, question) == attached
    assert problems(attached, question) == []


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the rent?", "The rent is $9,999."),
        ("What is the rent?", "The rent is $1,200 [3]."),
        ("What is the fee?", "The fee is $500."),
        ("Are pets allowed?", "The tenant may keep pets."),
        ("Are pets allowed?", "Yes."),
        ("How old is my car?", "48"),
        ("Who is the landlord?", "The landlord is a kind old sailor."),
        ("What is the rent?", "The documents do not say. The rent is $1,200."),
        ("What is the rent?", "The lease does not mention the rent."),
        ("What is the rent?", "```\nrent = 1,200\n```"),
        ("What is the rent?", ""),
    ],
)
def test_any_other_sentence_is_left_alone(question, answer):
    assert attach_citations(answer, SHOWN, question) == answer


@pytest.mark.parametrize(
    "form",
    [
        "The rent is {} [1], but the lease does not say when it is due.",
        "The rent is {} [1]; the lease does not mention a garden.",
        "To answer your question, the rent is {} [1].",
        "The rent you asked about is {} [1].",
        "The documents do not say when it is due. The rent is {}.",
    ],
)
def test_telling_what_is_missing_or_was_asked_does_not_spare_a_claim(form):
    assert not problems(form.format("$1,200"))
    assert "$9,999" in " ".join(problems(form.format("$9,999")))


def test_a_figure_is_not_taken_for_a_sum_that_nothing_speaks_of():
    assert problems("The rent is $3,000 [1].")
    assert not problems("The rent and the deposit are $3,000 in all [1].")


def test_a_passage_that_a_model_names_is_not_cited_for_words_that_it_lacks():
    assert attach_citations("The car is blue.", SHOWN, "What colour is the car?", 2) == "The car is blue."
    assert attach_citations("It is £999.", SHOWN, "What is the total?", 2) == "It is £999 [2]."
