"""Currencies and units of measure, by their folded names in the commonest languages."""

from typing import NamedTuple

from grepseek.text.spelling import fold_in_place


class Unit(NamedTuple):
    measures: str
    """Units that measure the same can be converted. Each currency has its own symbol here."""
    size: float = 1

    @property
    def is_money(self) -> bool:
        return self.measures in "$€£¥₹₽₩₣"


PERCENT = Unit("percent")
DAY, MONTH, YEAR = Unit("time"), Unit("time", 365.25 / 12), Unit("time", 365.25)

_NAMES = {
    Unit("$"): "$ usd dollar dollars dolares доллар доллара долларов 美元 ドル",
    Unit("€"): "€ eur euro euros евро 欧元 ユーロ",
    Unit("£"): "£ gbp pound pounds pfund livres libras фунтов 英镑 ポンド",
    Unit("¥"): "¥ jpy yen 円 日元 cny rmb yuan 元",
    Unit("₹"): "₹ inr rupee rupees",
    Unit("₽"): "₽ rub ruble rubles roubles руб рубля рублей",
    Unit("₩"): "₩ krw",
    Unit("₣"): "chf franc francs franken",
    Unit("$", 0.01): "cent cents ¢",
    Unit("€", 0.01): "cent cents",
    Unit("£", 0.01): "pence",
    PERCENT: "% ٪ percent percentage pct prozent процент процента процентов",
    Unit("percent", 0.01): "bps basis",
    Unit("time", 1 / 86_400_000): "ms millisecond milliseconds",
    Unit("time", 1 / 86_400): "sec secs seconds second sekunden secondes segundos секунд 秒",
    Unit("time", 1 / 1440): "min mins minute minutes minuten minutos минут 分钟",
    Unit("time", 1 / 24): "h hr hrs hour hours stunde stunden heure heures hora horas часа часов 小时 時間",
    DAY: "day days night nights tag tage tagen nacht jour jours día días giorni день дня дней 天 日間 泊",
    Unit("time", 7): "week weeks woche wochen semaine semaines semana semanas недели недель 周 週間",
    MONTH: "month months mo monat monate monaten mois mes meses mesi месяц месяца месяцев 个月 ヶ月 か月",
    YEAR: "year years yr yrs annum jahr jahre jahren ans año años anni лет 年間 岁 歳",
    Unit("time", 3652.5): "decade decades",
    Unit("length", 0.001): "mm millimetre millimetres millimeter millimeters",
    Unit("length", 0.01): "cm centimetre centimetres centimeter centimeters",
    Unit("length"): "m metre metres meter meters metern metros м метров 米",
    Unit("length", 1000): "km kilometre kilometres kilometer kilometers kilometern км километров 公里",
    Unit("length", 0.0254): "inch inches",
    Unit("length", 0.3048): "ft foot feet",
    Unit("length", 0.9144): "yd yard yards",
    Unit("length", 1609.344): "mi mile miles meilen миль 英里",
    Unit("speed"): "kph kmh km/h",
    Unit("speed", 1.609344): "mph",
    Unit("area", 4046.856): "acre acres",
    Unit("area", 10_000): "ha hectare hectares",
    Unit("mass", 0.001): "mg milligram milligrams",
    Unit("mass", 1e-6): "mcg µg microgram micrograms",
    Unit("mass"): "g gram grams gramm",
    Unit("mass", 1000): "kg kilo kilos kilogram kilograms кг 公斤",
    Unit("mass", 1e6): "ton tons tonne tonnes tonnen тонн 吨",
    Unit("mass", 28.3495): "oz ounce ounces",
    Unit("mass", 453.592): "lb lbs pound pounds",
    Unit("volume", 0.001): "ml millilitres milliliters",
    Unit("volume"): "l litre litres liter liters",
    Unit("volume", 3.78541): "gallon gallons",
    Unit("data"): "byte bytes",
    Unit("data", 2**10): "kb kib kilobyte kilobytes",
    Unit("data", 2**20): "mb mib megabyte megabytes",
    Unit("data", 2**30): "gb gib gigabyte gigabytes",
    Unit("data", 2**40): "tb tib terabyte terabytes",
    Unit("data", 1e3): "kb kilobyte kilobytes",
    Unit("data", 1e6): "mb megabyte megabytes",
    Unit("data", 1e9): "gb gigabyte gigabytes",
    Unit("data", 1e12): "tb terabyte terabytes",
    Unit("data rate"): "mbps",
    Unit("data rate", 1000): "gbps",
    Unit("power"): "watt watts",
    Unit("power", 1e3): "kw kilowatts",
    Unit("power", 1e6): "mw megawatts",
    Unit("power", 1e9): "gw gigawatts",
    Unit("celsius"): "°c ℃ celsius",
    Unit("fahrenheit"): "°f ℉ fahrenheit",
}

UNITS: dict[str, tuple[Unit, ...]] = {}
"""A name such as "pound" has several meanings."""
for _unit, _names in _NAMES.items():
    for _name in fold_in_place(_names).split():
        UNITS[_name] = (*UNITS.get(_name, ()), _unit)
