import pytest

from grepseek.text import Day, figures_in


@pytest.mark.parametrize(
    ("text", "value", "measures"),
    [
        ("1.200,50 €", 1200.5, "€"),
        ("1 200 euros", 1200, "€"),
        ("₹12,34,567", 1_234_567, "₹"),
        ("$1.2bn", 1.2e9, "$"),
        ("two hundred and forty-one miles", 241, "length"),
        ("3,5 Prozent", 3.5, "percent"),
        ("三十五天", 35, "time"),
        ("١٢ kg", 12, "mass"),
    ],
)
def test_an_amount_is_read_in_any_format(text, value, measures):
    [amount] = figures_in(text)
    assert (amount.value, amount.unit.measures) == (pytest.approx(value), measures)


@pytest.mark.parametrize(
    "text", ["31 August 2027", "Aug. 31st, 2027", "2027-08-31", "8/31/27", "31.08.2027", "2027年8月31日"]
)
def test_so_is_a_date(text):
    [date] = figures_in(text)
    assert Day(2027, 8, 31) in date.readings


@pytest.mark.parametrize("text", ["QX7T2M", "version 1.2.3", "You may march", "Mars"])
def test_a_code_or_a_word_like_a_month_is_no_figure(text):
    assert figures_in(text) == []
