"""JSON, XML, subtitles, LaTeX, and mail that has no extension."""

import json
from itertools import pairwise

import pytest

from grepseek import open_corpus
from grepseek.corpus.documents.lone_file import has_a_passage_a_line
from grepseek.corpus.documents.readers import escapes
from grepseek.corpus.documents.readers.file_types import has_own_lines, is_prose
from tests.folders import write_folder

TOKEN = "ghp_" + "aB3dE5gH7j" * 4


def printed(folder, command):
    with open_corpus(folder) as corpus:
        return corpus.run(command).stdout.decode()


@pytest.mark.parametrize("chunk", [7, 1 << 16])
@pytest.mark.parametrize("name", ["a.json", "a.geojson"])
def test_json_escapes_are_text(read, monkeypatch, name, chunk):
    monkeypatch.setattr(escapes, "_CHUNK", chunk)
    written = json.dumps(['Müller said\n"a/b" 😀', "\\u00fc"], indent=0).replace("/", "\\/")
    assert read(name, written) == ([("a", '[\n"Müller said "a/b" 😀",\n"\\u00fc"\n]', 1)], "")


def test_escaped_line_breaks_move_no_line(read):
    passages, _ = read("a.json", json.dumps([f"item {n}\nü" * 9 for n in range(2, 99)], indent=0))
    assert all(text.startswith(f'"item {line} ü') for _, text, line in passages[1:])
    assert len(passages) > 5


def test_a_long_line_of_json_is_read(read):
    passages, problem = read("a.json", json.dumps([{"name": f"Müller {n}"} for n in range(9000)]))
    assert "Müller 8999" in passages[-1][1] and not problem
    assert not any("\\" in text for _, text, _ in passages)


@pytest.mark.parametrize("name", ["a.xml", "a.rss", "a.plist"])
def test_xml_has_its_escapes_and_its_own_encoding(read, name):
    written = '<?xml version="1.0" encoding="latin1"?>\n<a>M&#252;ller &amp;&#10;S&#xF6;hne é &notice;</a>'
    [(_, text, _)], _ = read(name, written.encode("cp1252"))
    assert text.endswith("<a>Müller & Söhne é &notice;</a>")


@pytest.mark.parametrize("in_git", [False, True])
def test_commands_see_the_letters_except_in_a_repository(tmp_path, in_git):
    files = {
        "a.json": '[\n"M\\u00fcller\\n\\u0022 \\\\u00fc \\ud83d\\ude00 \\ud800"]\n',
        "b.jsonl": '{"a": "M\\u00fcller"}\n',
        "c.xml": "<a>\nM&#252;ller &lt;&#10;</a>\n",
    }
    write_folder(tmp_path, files | ({".git/HEAD": "ref: refs/heads/main\n"} if in_git else {}))
    shown = '[\n"Müller\\n\\u0022 \\\\u00fc 😀 \\ud800"]\n{"a": "Müller"}\n<a>\nMüller &lt;&#10;</a>\n'
    assert printed(tmp_path, "cat a.json b.jsonl c.xml") == ("".join(files.values()) if in_git else shown)


def test_escapes_hide_no_secret(tmp_path):
    files = {
        "chat.json": json.dumps({"text": f"Müller has\n{TOKEN}"}),
        "feed.xml": f"<a>Müller has &#103;{TOKEN[1:]}</a>",
        "paper.tex": "Müller has " + TOKEN.replace("_", "\\_"),
        "db.json": json.dumps({"host": "Müller", "user": "ann", "password": "k9Xw2mQ7pL"}),
    }
    shown = printed(write_folder(tmp_path, files), "rg . ; cat corpus.jsonl")
    assert shown.count("Müller has") == 6
    assert TOKEN[4:] not in shown and "k9Xw2mQ7pL" not in shown


SUBTITLES = {
    "a.srt": "1\n00:01:02,000 --> 00:01:04,000\n{\\an8}Ann: <i>Turn the</i>\nvalve\n\n"
    "2\n00:01:04,000 --> 00:01:06,000\nAnn: by\n90\n",
    "a.vtt": "WEBVTT\n\n01:02.000 --> 01:04.000 line:0\n"
    "<v Ann>Turn<01:03.000><c.red> the</c>&nbsp;valve</v>\n\n"
    "NOTE checked\n\nsecond\n01:04.000 --> 01:06.000\n<v.loud Ann>by 90\n",
    "a.sbv": "\n0:01:02.000,0:01:04.000\nAnn: Turn the valve\n\n0:01:04.000,0:01:06.000\nby 90\n",
    "a.ass": "[Events]\nFormat: Start, End, Name, Text\nDialogue: 0:01:04.00,0:01:06.00,Ann,by 90\n"
    "Dialogue: 0:01:02.00,0:01:04.00,Ann,{\\i1}Turn\\Nthe valve{\\p1}m 0 0 l 9 9{\\p0}\n",
}


@pytest.mark.parametrize(("name", "line"), [("a.srt", 3), ("a.vtt", 4), ("a.sbv", 3), ("a.ass", 4)])
def test_subtitles_run_on_as_prose(read, name, line):
    assert read(name, SUBTITLES[name]) == ([("a", "Ann: Turn the valve by 90\n[Spoken at: 1:02]", line)], "")


def test_rolling_captions_are_said_once_and_every_passage_has_a_time(read):
    lines, written = [f"these are words {n}" for n in range(300)], "WEBVTT\n"
    for n, (above, line) in enumerate(zip([" ", *lines], lines, strict=False)):
        now = f"{n // 60:02}:{n % 60:02}"
        written += f"\n{now}.000 --> {now}.990\n{above}\n{line}\n\n{now}.990 --> {now}.999\n{line}\n \n"
    passages, _ = read("a.vtt", written)
    spoken = [text.split("\n[Spoken at: ") for _, text, _ in passages]
    assert all(words in " ".join(lines) and times for words, times in spoken)
    assert spoken[0][1].startswith("0:00") and spoken[-1][0].endswith("words 299")


def test_what_is_said_twice_stays_and_a_file_with_no_cues_is_named(read):
    written = "1\n00:00:01,000 --> 00:00:02,000\nNo.\n\n2\n00:00:02,000 --> 00:00:03,000\nNo.\n"
    assert read("a.srt", written)[0][0][1].startswith("No. No.\n")
    assert "it has no times" in read("a.srt", "Only words.\n")[1]
    assert read("a.vtt", "WEBVTT\nKind: captions\n") == ([], "")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            r"Schr\"odinger, Erd\H{o}s, {\'E}cole, Fran\c cois, na\"\i ve",
            "Schrödinger, Erdős, École, François, naïve",
        ),
        (
            r"Stra\ss e, {\O}rsted, 5\% \& \pounds 3, ``a''~1--2 % no",
            "Straße, Ørsted, 5% & £ 3, “a” 1\u20132",
        ),
        (r"\unknown{one}{two} \texttt{--three} \mbox{four} \verb|%5{|", "one two --three four %5{"),
        (
            r"\href{http://a/%20}{site} \url{http://b/~c%20} \label{x}\cite[p.~2]{ab}",
            "site http://b/~c%20 [ab, p. 2]",
        ),
        (r"$\frac{a+b}{2} \le \alpha^{10} \binom{n}{k} \mathrm{kg}$", "(a+b)/2 ≤ \u03b1^10 \\binom(n)(k) kg"),
        (
            r"\newcommand{\us}{Acme}\newcommand\fee[2][Rent]{#1 is #2}\us{} says \fee{9}",
            "Acme says Rent is 9",
        ),
        (r"\def\again{once \again}\again, \sout{40} 30\footnote{net}", "once , ~~40~~ 30 (net)"),
        (r"\begin{entry}{2020}{Clerk} Filing\end{entry}", "2020 Clerk Filing"),
        (
            r"\def\row#1#2{#1 & #2\\}\begin{tabular}{ll}\row{Item}{Cost}\row{Tea}{2}\end{tabular}",
            "Item | Cost\nTea | 2",
        ),
        (r"Open {brace and \textbf{bold", "Open brace and bold"),
    ],
)
def test_latex_reads_as_it_prints(read, written, shown):
    assert read("a.tex", written) == ([("a", shown, 1)], "")


def test_latex_loses_no_sign_and_no_tick(read):
    signs = r"\noindent 3 fell \textminus 4.2, or \approxi 5, \unknown and {\small 6}"
    assert read("a.tex", signs)[0][0][1] == r"3 fell -4.2, or \approxi 5, and 6"
    rows = r"A & \checkmark & \textbf{\cmark} \\ B & \ding{51} & \ding{55} \\ \endhead C & \bf 1 & \ding{9}"
    text = read("a.tex", rf"\begin{{tabular}}{{lcc}}{rows}\end{{tabular}}")[0][0][1]
    assert text.split("\n") == [r"A | ✓ | \cmark", "B | ✓ | ✗", r"C | 1 | \ding(9)"]


PAPER = r"""\documentclass[a4paper]{article}
\usepackage[utf8]{inputenc}
\title{On \emph{Wells}}
\begin{document}
\section*{Costs}
% a remark
Digging is
dear.
\subsection{By year}
\begin{table}[h]\begin{tabular}{l|rr}\toprule
Site & 2023 & 2024 \\ \cmidrule(lr){2-3}
\multirow{2}{*}{North} & & 5 \\[2pt]
 & \makecell{6\\ net} & 7 \\
\multicolumn{2}{c}{R\&D} & $8$
\end{tabular}\caption{Wells dug}\end{table}
\end{document}
"""


def test_a_paper_has_its_title_headings_columns_and_lines(read, tmp_path):
    rows = "Site | 2023 | 2024\nNorth | | 5\nNorth | 6 net | 7\nR&D | | 8"
    assert read("a.tex", PAPER)[0] == [
        ("On Wells", "On Wells", 3),
        ("On Wells", "[§ Costs]\nDigging is dear.", 7),
        ("On Wells", f"[§ Costs > By year]\n[Table: Wells dug Site | 2023 | 2024]\n{rows}", 11),
        ("On Wells", "[§ Costs > By year]\nWells dug", 15),
    ]
    assert printed(write_folder(tmp_path, {"a.tex": PAPER}), "cat a.tex") == PAPER


def test_a_macro_that_doubles_without_end_is_refused(read):
    names = [f"\\m{letter}" for letter in "abcdefghijklmnopqrstuvwxyzABCDEF"]
    written = "".join(f"\\def{a}{{{b}{b}}}" for a, b in pairwise(names)) + names[0]
    assert "the limit" in read("a.tex", written)[1]


def test_a_bibliography_has_its_accents(read):
    [(_, text, _)], _ = read("a.bib", '@book{key,\n author = {M{\\"u}ller},\n title = {5% of {DNA}}\n}')
    assert text == "@book key, author = Müller, title = 5% of DNA"


MESSAGE = "From: a@example.org\nSubject: Keys\nMIME-Version: 1.0\n"
MESSAGE += "Content-Transfer-Encoding: base64\n\naW4gdGhlIHNoZWQ=\n"


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("Inbox", "From - Tue Mar 03 09:00:00 2026\n"),
        ("Plans v1.2", "From \r\nX-Mozilla-Status: 0001\r\n"),
        ("In.mbx", "From ???@??? Tue Mar  3 09:00:00 2026\n"),
        ("cur/1770000000.M1P2.host,S=90:2,S", "Received: from a\n by b\n"),
    ],
)
def test_mail_is_known_by_its_first_bytes(read, tmp_path, name, start):
    [(title, text, _)], problem = read(name, start + MESSAGE)
    assert title == "Keys" and "in the shed" in text and not problem
    path = write_folder(tmp_path, {name: start + MESSAGE}) / name
    assert is_prose(path) and not has_own_lines(path) and not has_a_passage_a_line(path, None)


@pytest.mark.parametrize(
    "note", ["From 9:00 to 17:00 in 2026\nFrom: the hall\n", "From: Ann\nTo: Ben\nDate: 3 May\n\nHello\n"]
)
def test_a_note_that_starts_like_mail_stays_text(read, note):
    assert read("note", note) == ([("note", " ".join(note.split()), 1)], "")


def test_a_memo_with_a_mailers_date_keeps_all_its_lines(read):
    memo = "From: Ann\nDate: Mon, 4 Jan 2027 10:00:00 +0000\nAction: pay the roofer\n\nThanks\n"
    assert read("memo", memo) == ([("memo", " ".join(memo.split()), 1)], "")


@pytest.mark.parametrize("form", ["<v {}>{}</v>", "{}: {}"])
def test_words_keep_their_speaker(read, form):
    said = [
        ("Bob", "No."),
        ("J. Smith", "I agree."),
        ("Bob", "I object"),
        ("Dr. Jones", "Fine"),
        ("Bob", "Go."),
    ]
    cues = [f"00:0{n}.000 --> 00:0{n}.900\n{form.format(*each)}" for n, each in enumerate(said)]
    [(_, text, _)], _ = read("a.vtt", "\n\n".join(["WEBVTT", *cues]))
    assert text.splitlines()[0] == " ".join(f"{name}: {words}" for name, words in said)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"\SI{5}{\milli\gram}, \qty[a]{20}{\percent}, \si{\metre\per\second}", "5 mg, 20 %, m/s"),
        (r"\SIrange{1}{2}{\bar} or \qty{3}{\kilo\parsec}", "1 to 2 bar or 3 kparsec"),
        (r"10\textsuperscript{3} on the 2\textsuperscript{nd}", "10^3 on the 2nd"),
        (r"A \iffalse B \ifx C\else D\fi $\iff$ E\else F\fi", "A F"),
        (r"\let\ifdraft\iffalse A \ifdraft B\fi", "A B"),
        (r"\replaced[id=A]{700}{800} \deleted{and fees}", "700 ~~800~~ ~~and fees~~"),
        (r"\begin{document}Live.\end{document} Draft.", "Live."),
        (r"\name{Ann}{Lee}\phone{555} un\emph{told}", "Ann Lee 555 untold"),
    ],
)
def test_latex_has_only_what_is_printed(read, source, expected):
    assert read("a.tex", source) == ([("a", expected, 1)], "")


def test_html_marks_what_is_hidden_or_struck_out_by_a_style(read):
    page = '<p>Rent <i style="text-decoration: line-through">750</i> <i hidden>was <b>900</b></i> 700</p>'
    page += '<div style="DISPLAY: none"><p>One.</p><p>Two.</p></div><details><p>Three.</p></details>'
    expected = "Rent ~~750~~ [hidden: was 900] 700 [hidden: One.] [hidden: Two.] Three."
    assert read("a.html", page) == ([("a", expected, 1)], "")


def test_a_mailboxs_index_is_no_document(read):
    assert read("Inbox.msf", '// <!-- <mdb:mork:z v="1.4"/> -->\n')[0] == []
