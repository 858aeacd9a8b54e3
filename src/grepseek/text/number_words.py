"""Numbers that are written as words, by their folded spellings."""

from grepseek.text.spelling import fold_in_place

_COUNTED = [*range(1, 21), *range(30, 100, 10)]


def _counted(*languages: str) -> dict[str, int]:
    """Each language counts to twenty and then by tens, as far as it goes. A slash parts two spellings."""
    return {
        word: value
        for language in languages
        for words, value in zip(fold_in_place(language).split(), _COUNTED, strict=False)
        for word in words.split("/")
    }


CARDINALS = {"zero": 0} | _counted(
    """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
)
ORDINALS = _counted(
    """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"""
)
LOOSE_NUMBERS: dict[str, float] = {
    **_counted(
        """ein/eine/einen/einem/einer zwei/beide/beiden drei vier fünf sechs sieben acht neun zehn elf zwölf
        dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn zwanzig dreißig vierzig fünfzig""",
        "un/une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze",
        "uno/una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince",
        """один/одна/одного два/две/двух три/трех четыре/четырех пять/пяти шесть/шести семь/семи
        восемь/восьми девять/девяти десять/десяти одиннадцать двенадцать""",
    ),
    **{"a": 1, "an": 1, "once": 1, "single": 1, "twice": 2, "both": 2, "double": 2, "pair": 2},
    **{"thrice": 3, "triple": 3, "dozen": 12, "half": 0.5},
}
"""They may stand for a number, but often do not."""

SCALES = {
    word: 10.0**power
    for power, words in {
        2: "hundred",
        3: "k thousand thousands tausend tsd mille mil тыс тысяч тысячи 千",
        4: "万 萬",
        5: "lakh",
        6: "mn mio mln million millions millionen millón millones milioni млн миллион миллиона миллионов "
        "triệu مليون 百万",
        7: "crore 千万",
        8: "亿 億",
        9: "bn bln mrd billion billions milliarde milliarden milliard milliards млрд миллиарда миллиардов "
        "مليار",
        12: "tn trillion trillions billionen трлн 万亿 兆",
    }.items()
    for word in fold_in_place(words).split()
}

CHINESE_DIGITS = {"〇": 0, "零": 0, "两": 2} | {digit: at for at, digit in enumerate("一二三四五六七八九", 1)}
_CHINESE_PLACES = {"十": 10, "百": 100, "千": 1000}
CHINESE_NUMERALS = "".join([*CHINESE_DIGITS, *_CHINESE_PLACES])


def chinese_number(numerals: str) -> int:
    total = digits = 0
    for numeral in numerals:
        if numeral in _CHINESE_PLACES:
            total, digits = total + (digits or 1) * _CHINESE_PLACES[numeral], 0
        else:
            digits = 10 * digits + CHINESE_DIGITS[numeral]
    return total + digits


def english_number(words: list[str]) -> tuple[float, int]:
    """The value of the number that the words begin with, and how many of them it takes."""
    total = part = 0.0
    room, taken = 100, 0
    for at, word in enumerate(words):
        value = CARDINALS.get(word, ORDINALS.get(word, room) if room == 10 else room)
        if value < room:
            part, room = part + value, 10 if value >= 20 else 0
        elif word == "hundred" and part:
            part, room = part * 100, 100
        elif word == "thousand" and part:
            total, part, room = part * 1000, 0, 100
        elif word == "and" and room == 100:
            continue
        else:
            break
        taken = at + 1
    return total + part, taken
