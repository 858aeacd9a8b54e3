"""Seeded corpora and commands, for the property tests and for `tests.long_run`."""

import shlex

WORDS = [
    *"Paris paris PARIS Parisian Seine seine river River kiss Kiss sky a I of the 1999 2024 42 x_y".split(),
    *"Éric éric ÉRIC Σίσυφος ΣΊΣΥΦΟΣ straße STRAẞE İzmir ızmir Москва москва 東京都 \u212aiss ſky".split(),
    *r'a.b a+b (x) [y] a|b $5 ^up back\slash \u00e9 "quoted" co-op -dash {1,2} * ?'.split(),
]
RG_PIECES = [
    *r". .* .+ \w+ \W \d{2,4} \s \b \B ^ $ [a-p] [^a-p] [Pp] (?i) (?-u:\xC3) (?-u:.) \p{Greek}".split(),
    *r"x? (|a) .{0,9} (Paris|Seine) (river)? (?:ki|s)+ \A \z \n ( [ \< \b{end}".split(),
    *r"\d{4} [^a-p]{3,} [A-Z]{3} \w{5}".split(),
]
GREP_PIECES = [
    *r". .* * \+ + \? ? \| | \( \) ( ) \{1,2\} {1,2} {,2} { ^ $ \w \W \s \b \B \< \> \1 \. \d".split(),
    *r"[a-p] [^a-p] [A-z] []a] [a-] [\w] [[:upper:]] [^[:alpha:]] [[:digit:]]* [:alpha:] [é] [".split(),
    *r"\(a\|ab\) (Par|Paris) (s|sk)(y|ky)? .\{0,9\} [0-9]{4} [^a-p]\{3,\}".split(),
]
KERNEL_STAGES = [
    *("head", "head -n 0", "head -1", "head -n 3", "head --lines=40", "head -c 30", "head -c1", "head -c 0"),
    *("wc -l", "wc -l", "cut -c 2-9", "cut -c1-20", "cut -b -3,7-", "cut -c 5,1-2,2-3", "cat"),
    *("sed -n '2,5p'", "sed -n 1p", "sed -n '3,$p'", "sed -n -e 4,2p", "sed -n 1,40p"),
    *(
        "sort",
        "sort -r",
        "sort -u",
        "sort -n",
        "sort | uniq -c | sort -rn",
        "uniq",
        "uniq -c",
        "tail -n 2",
        "tail",
    ),
    *("awk -F, '{print $2}'", "awk -F: '{ print $1 }'"),
]
PROGRAM_STAGES = [
    *(
        "head -n -1",
        "sort -f",
        "sort -nu",
        "uniq -d",
        "tail -n +2",
        "tr a-z A-Z",
        "awk '{print $2}'",
        "cat -n",
    ),
    *("cut -c 3-1", "sed -n 0p", "sed 2q"),
]
OPTIONS = {
    **{"-i": 0.35, "-w": 0.12, "-v": 0.08, "-c": 0.07, "-n": 0.2, "-o": 0.1, "-x": 0.03, "-a": 0.08},
    **{"-H": 0.08, "-l": 0.03, "-q": 0.02, "-m{}": 0.12, "-A {}": 0.08, "-B{}": 0.08, "-C {}": 0.08},
    **{"--color=always": 0.05, "--color=never": 0.03, "--color=auto": 0.03},
}
OWN_OPTIONS = {
    "rg": {
        **{"-S": 0.05, "-I": 0.03, "-N": 0.02, "--heading": 0.06, "--no-heading": 0.03, "-p": 0.01},
        **{"-M {}": 0.05, "-M 1{}": 0.05, "--max-columns-preview": 0.3, "--count-matches": 0.04},
        **{"-g '*.jsonl'": 0.02, "--hidden": 0.02},
    },
    "grep": {"-h": 0.05, "-r": 0.03, "-2": 0.02, "--color": 0.02, "--include='*.jsonl'": 0.02},
}
INPUTS = [*["corpus.jsonl"] * 8, "./corpus.jsonl", "*.jsonl", "< corpus.jsonl", "- <corpus.jsonl"]
ODDITIES = [b"\xef\xbb\xbf", b"\xef\xbb\xbf", b"\0", b"\xff\xfe"]


def make_corpus(rng):
    words = rng.sample(WORDS, rng.randint(8, len(WORDS)))
    ending = rng.choice([b"\n", b"\n", b"\r\n"])
    lines = []
    for _ in range(rng.choice([3, 60, 400])):
        length = rng.choice([0, 1, 2, 3, 5, 8, 40])
        line = rng.choice([" ", " ", "", ", "]).join(rng.choices(words, k=length)).encode()
        if rng.random() < 0.03:
            cut = rng.randint(0, len(line))
            line = line[:cut] + rng.choice([b"\xe9", b"\xc3", b"\xa9"]) + line[cut:]
        lines.append(line + ending)
    if rng.random() < 0.25:
        at = rng.choice([0, rng.randrange(len(lines))])
        lines[at] = rng.choice(ODDITIES) + lines[at]
    return b"".join(lines).removesuffix(rng.choice([b"", b"\n"])), words


def make_pattern(rng, words, pieces):
    parts = []
    for _ in range(rng.choice([1, 1, 1, 2, 3, 4])):
        word = rng.choice(words)
        if pieces and rng.random() < 0.45:
            parts.append(rng.choice(pieces))
        else:
            parts.append(rng.choice([word, word, word.swapcase(), word[1:], word[:4], word + " "]))
    return "".join(parts)


def make_filter(rng, words, first=False, make_input=None):
    program = rng.choice(["rg", "grep"])
    syntax = rng.choice(["-F", "-F", "", "-E" * (program == "grep")])
    # Half of the filters have few options, so that long chains still let lines through.
    scale = rng.choice([0.3, 1])
    chosen = [
        one for one, chance in (OPTIONS | OWN_OPTIONS[program]).items() if rng.random() < scale * chance
    ]
    options = [option.format(rng.choice([0, 1, 1, 2, 2, 3, 30])) for option in chosen]
    pieces = [] if syntax == "-F" else RG_PIECES if program == "rg" else GREP_PIECES
    options += [
        f"-e {shlex.quote(make_pattern(rng, words, pieces))}" for _ in range(rng.choice([1, 1, 1, 2, 3]))
    ]
    if make_input:
        options += make_input(program)
    elif first:
        folder = rng.choice(["", ".", "./"]) if program == "rg" else rng.choice(["-r", "-r .", "-R ./"])
        options.append(folder if rng.random() < 0.2 else rng.choice(INPUTS))
    rng.shuffle(options)
    if program == "grep" and syntax and rng.random() < 0.2:
        return " ".join([syntax[1].lower() + program, *options])
    return " ".join([program, syntax, *options])


def make_pipeline(rng, words, programs):
    if rng.random() < 0.8:
        stages = [make_filter(rng, words, first=True)]
    else:
        stages = [f"{rng.choice(['cat', 'cat', 'head -n 50', *KERNEL_STAGES[::2]])} {rng.choice(INPUTS)}"]
    for _ in range(rng.choice([0, 0, 1, 1, 2, 3])):
        others = PROGRAM_STAGES if rng.random() < programs else KERNEL_STAGES
        stages.append(make_filter(rng, words) if rng.random() < 0.5 else rng.choice(others))
    for index in range(len(stages)):
        stages[index] = rng.choice(["LC_ALL=C ", *[""] * 20]) + stages[index]
        stages[index] += rng.choice([" 2>/dev/null", " 2>&1", *[""] * 20])
    return rng.choice([*[" | "] * 8, "|", " |\n  ", " \\\n | "]).join(stages)


def make_command(rng, words, programs=0.4):
    """`programs` is the share of the stages, other than filters, that only a real program can run."""
    command = make_pipeline(rng, words, programs)
    while rng.random() < 0.08:
        command += rng.choice(["; ", " && ", " || ", "\n"]) + make_pipeline(rng, words, programs)
    return command + rng.choice([";", *[""] * 20])
