"""A workbook's cell as the spreadsheet shows it. `007`, `15%` and `3 May` are stored as 7, 0.15 and a day."""

import datetime
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|e[+-]0+|[#0?.][#0?,.]*|y+|m+|d+|h+|s+|.', re.IGNORECASE
)
# These two follow the reader's system settings, so the file does not say how they look.
_SYSTEM_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
# The formats that openpyxl and pandas give any date. Their time of midnight is not meant to be shown.
_DEFAULT_DATES = ("general", "yyyy-mm-dd h:mm:ss", "yyyy-mm-dd hh:mm:ss")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


def displayed(value: object, number_format: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        # Control characters are stored as `_x000D_`.
        return re.sub(r"_x00([01][0-9A-F])_", lambda match: chr(int(match[1], 16)), value).strip()
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(_SYSTEM_DATES.get(number_format, number_format[:255])):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if isinstance(value, int | float):
        # Excel's telephone and postcode formats have one section for short numbers and one for long.
        if (small := re.match(r"\[<=(\d+)\]", number_format)) and value > int(small[1]):
            return _number(value, sections[-1]).strip()
        if value < 0 and len(sections) > 1:
            return _number(-value, sections[1]).strip()
        return ("-" if value < 0 else "") + _number(abs(value), sections[0]).strip()
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in number_format else "")
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value)
    if isinstance(value, datetime.datetime) and number_format.lower() not in _DEFAULT_DATES:
        return _datetime(value, sections[0]).strip()
    return str(value).removesuffix(" 00:00:00")


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency, then a locale
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":  # colours and padding
        return ""
    return token.strip('"') if token[0] == '"' else token[-1] if token[0] == "\\" else token


def _number(value: float, tokens: list[str]) -> str:
    general = f"{value:.15g}"
    number = _EXACT.scaleb(Decimal(general), 2 * tokens.count("%"))
    slots = [index for index, token in enumerate(tokens) if re.match(r"\.?[#0?]", token)]
    parts = [general if token.lower() in ("general", "@") else _literal(token) for token in tokens]
    if not slots:
        return "".join(parts) if general in parts else general
    if "/" in tokens and "?" in tokens[slots[-1]]:
        whole, part = divmod(Fraction(number).limit_denominator(10 ** len(tokens[slots[-1]]) - 1), 1)
        return " ".join(str(piece) for piece in (whole, part) if piece) or "0"
    if len(slots) > 1:  # a telephone number or a postcode: fill the digits in from the right
        digits = f"{number:.0f}"
        for slot in reversed(slots):
            width = len(digits) if slot == slots[0] else len(tokens[slot])
            digits, parts[slot] = digits[:-width], digits[-width:].zfill(tokens[slot].count("0"))
        return "".join(parts)
    for index, token in enumerate(tokens):
        if token[:2].upper() in ("E+", "E-"):
            power = number.adjusted() if number else 0
            number, parts[index] = _EXACT.scaleb(number, -power), f"E{power:+0{len(token) - 1}}"
    parts[slots[0]] = _digits(number, tokens[slots[0]])
    return "".join(parts)


def _digits(number: Decimal, pattern: str) -> str:
    unscaled = pattern.rstrip(",")  # each last comma divides by a thousand
    whole, _, places = unscaled.partition(".")
    number = _EXACT.scaleb(number, -3 * (len(pattern) - len(unscaled)))
    rounded = _EXACT.quantize(number, Decimal(1).scaleb(-len(places)))
    before, _, after = format(rounded, ",f" if "," in whole else "f").partition(".")
    after = after.rstrip("0").ljust(places.count("0"), "0")
    return before.zfill(whole.count("0")) + (f".{after}" if after else "")


def _datetime(moment: datetime.datetime, tokens: list[str]) -> str:
    codes = [token.lower() for token in tokens]
    month, day = _MONTHS.split()[moment.month - 1], _DAYS.split()[moment.weekday()]
    hour = (moment.hour % 12 or 12) if "am/pm" in codes else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second, "y": moment.year % 100}
    words = {"mmm": month[:3], "mmmm": month, "ddd": day[:3], "dddd": day, "yyyy": str(moment.year)}
    words["am/pm"] = "AM" if moment.hour < 12 else "PM"
    parts = []
    for index, code in enumerate(codes):
        if code in words:
            parts.append(words[code])
        elif code[0] in numbers:
            # `m` is minutes after hours or before seconds, and otherwise the month.
            before = [other[0] for other in codes[:index] if other[0] in numbers][-1:]
            after = [other[0] for other in codes[index + 1 :] if other[0] in numbers][:1]
            is_minute = code[0] == "m" and (before == ["h"] or after == ["s"])
            parts.append(str(moment.minute if is_minute else numbers[code[0]]).zfill(len(code)))
        elif re.fullmatch(r"\.0+", code):
            parts.append(f".{moment.microsecond:06}"[: len(code)])
        else:
            parts.append(_literal(tokens[index]))
    return "".join(parts)
