"""What LaTeX's own macros and environments mean for the text."""

from pylatexenc.latex2text import get_default_latex_context_db

# Only the library's table of symbols is used. Its converter drops \texttt, \mbox and verbatim text.
SYMBOLS: dict[str, str] = {
    **{
        macro.macroname: macro.simplify_repl
        for macro in get_default_latex_context_db().iter_macro_specs()
        if isinstance(macro.simplify_repl, str) and "%" not in macro.simplify_repl
    },
    **{"%": "%", "-": "", "/": "", "@": "", "|": "‖", "today": "", "textless": "<", "textgreater": ">"},
    **{"pounds": "£", "euro": "€", "EUR": "€", "S": "§", "P": "¶", "textunderscore": "_", "slash": "/"},
    **{"SS": "SS", "ne": "≠", "LaTeX": "LaTeX", "LaTeXe": "LaTeX2e", "TeX": "TeX", "BibTeX": "BibTeX"},
    **{"glqq": "„", "grqq": "“", "og": "«", "fg": "»", "and": ", "},
    **{"textminus": "-", "checkmark": "✓", "Checkmark": "✓", "XSolidBrush": "✗"},
    **dict.fromkeys(["\n", "\t", ">", "hfill", "newline", "linebreak", "space", "enspace", "newblock"], " "),
}
DINGBATS = dict(zip("51 52 53 54 55 56 72 108 109 110".split(), "✓✔✕✖✗✘★●❍■", strict=True))
"""The usual ones of the package pifont, by their numbers."""
DECLARATIONS = set(
    """
    bf it em rm sf tt sc sl bfseries mdseries itshape slshape scshape upshape rmfamily sffamily ttfamily
    normalfont selectfont boldmath unboldmath tiny scriptsize footnotesize small normalsize large Large LARGE
    huge Huge centering raggedright raggedleft arraybackslash noindent indent smallskip medskip bigskip vfill
    newpage clearpage maketitle tableofcontents appendix pause protect relax strut xspace hskip vskip kern
    endhead endfirsthead endfoot endlastfoot hdashline else fi
    """.split()
)
"""They print nothing. Any other macro with no argument may be a sign or a tick."""
ACCENTS = {
    **dict(
        zip("`'^~=u.\"rHv", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c", strict=True)
    ),
    **dict(zip("hdckbt", "\u0309\u0323\u0327\u0328\u0331\u0361", strict=True)),
    **{"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304", "dot": "\u0307", "ddot": "\u0308"},
    **{"vec": "\u20d7", "not": "\u0338", "textcommabelow": "\u0326"},
}
LEVELS = {
    name: level
    for level, name in enumerate(
        "part chapter section subsection subsubsection paragraph subparagraph".split(), 1
    )
} | {"addchap": 2, "addsec": 3, "frametitle": 6}


def _counted(*groups: str) -> dict[str, int]:
    return {name: count for count, names in enumerate(groups) for name in names.split()}


SETTINGS = _counted(
    "hline toprule midrule bottomrule addlinespace left right big Big bigg Bigg bigl bigr Bigl Bigr limits "
    "displaystyle nonumber notag printbibliography pagebreak",
    "documentclass usepackage RequirePackage label index hspace vspace color textcolor colorbox rowcolor "
    "cellcolor includegraphics pagestyle thispagestyle pagenumbering bibliographystyle bibliography "
    "geometry addbibresource hypersetup graphicspath usetheme usecolortheme usetikzlibrary tikzset lstset "
    "captionsetup cline cmidrule parbox scalebox rotatebox raisebox foreignlanguage selectlanguage "
    "phantom noalign setmainfont theoremstyle linespread newcounter newlength hyphenation",
    "setlength addtolength setcounter addtocounter numberwithin resizebox rule fontsize fcolorbox "
    "newtheorem newcolumntype",
    "definecolor addcontentsline specialrule newenvironment renewenvironment",
)
"""How many of a macro's first arguments are no text."""
ENVIRONMENT_SETTINGS = _counted(
    "figure table itemize enumerate description frame algorithm",
    "tabular longtable supertabular tblr longtblr array minipage multicols thebibliography subfigure "
    "subtable column spacing alignat otherlanguage adjustbox",
    "tabular* tabularx tabulary xltabular wrapfigure wraptable",
)
TABLES = set("tabular tabularx tabulary xltabular longtable supertabular tblr longtblr".split())
MATHEMATICS = set("math displaymath equation align alignat flalign gather multline eqnarray".split())
DEFINITIONS = set(
    "newcommand renewcommand providecommand DeclareRobustCommand DeclareMathOperator def".split()
)
REFERENCES = set(
    "ref eqref autoref cref Cref pageref cite citet citep parencite textcite autocite bibitem".split()
)
TYPEFACES = tuple("math text operatorname bm bold mbox emph underline uline hl added ensuremath Make".split())
"""How the names start of macros whose argument may be part of a word."""
QUANTITIES = _counted("si unit", "SI qty", "SIrange qtyrange")
"""How many numbers come before the unit."""
UNITS = dict(
    pair.split("=")
    for pair in """
    pico=p nano=n micro=µ milli=m centi=c deci=d hecto=h kilo=k mega=M giga=G tera=T gram=g kilogram=kg
    metre=m meter=m second=s minute=min hour=h litre=L liter=L mole=mol kelvin=K ampere=A volt=V watt=W
    joule=J newton=N pascal=Pa hertz=Hz ohm=Ω farad=F tesla=T electronvolt=eV decibel=dB byte=B bar=bar
    tonne=t celsius=°C degreeCelsius=°C degree=° percent=\\% per=/ squared=² cubed=³ square=sq~ cubic=cu~
    """.split()
)
