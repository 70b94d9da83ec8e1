"""Prints, for each field type, the schema that Pydantic emits, values that it writes and values that it refuses."""

import datetime as dt
import decimal, enum, fractions, ipaddress, json, pathlib, re, uuid, zoneinfo
from typing import Annotated, Literal, NamedTuple

import pydantic as p


class Level(enum.Enum):
    LOW = "low"


class Point(NamedTuple):
    x: int
    y: float


class Cat(p.BaseModel):
    kind: Literal["cat"]


class Dog(p.BaseModel):
    kind: Literal["dog"]
    friends: list["Dog"] = []


def rust(pattern):
    return Annotated[str, p.Field(pattern=pattern)]


def python(pattern):
    return rust(re.compile(pattern))


span = dt.timedelta
noon = dt.datetime(2026, 3, 1, 12)
urls = ["https://a.example/?a[]=1", "https://a.example/wiki/Köln", "https://a.example/a|b?q={x}^#a#b", "http://a_b:80/%"]

# name: (type, values that it takes, JSON that it refuses)
CASES = {
    "timedelta": (span, [span(seconds=1.5), span(hours=1, seconds=5), span(seconds=-5), span(0), span(days=400, microseconds=1)], ["P", "PT", "soon"]),
    "datetime": (dt.datetime, [noon, noon.replace(microsecond=5, tzinfo=dt.timezone.utc), dt.datetime.min, dt.datetime.max, noon.replace(year=1800, tzinfo=dt.timezone(span(seconds=3208)))], ["2026-02-30T00:00:00", "noon"]),
    "NaiveDatetime": (p.NaiveDatetime, [noon], []),
    "date": (dt.date, [noon.date(), dt.date.min], ["2026-13-01"]),
    "bounded date": (p.condate(gt=dt.date(2020, 1, 1)), [noon.date()], []),
    "time": (dt.time, [dt.time(9, 30), dt.time(9, 30, 1, 5, dt.timezone(span(hours=-3)))], ["25:00:00", "9"]),
    "ZoneInfo": (zoneinfo.ZoneInfo, ["UTC"], [1]),
    "AnyUrl": (p.AnyUrl, [*urls, "mailto:a@b.example", "file:///a b"], ["no url", "/path"]),
    "HttpUrl": (p.HttpUrl, urls, ["a.example"]),
    "PostgresDsn": (p.PostgresDsn, ["postgres://u@a.example:1,b.example:2/db"], [1]),
    "EmailStr": (p.EmailStr, ["a+b@example.com", "jörg@bücher.example.com", "用户@例子.广告"], ["nobody", "a b@example.com"]),
    "NameEmail": (p.NameEmail, ["Ada <ada@example.com>"], [1]),
    "UUID": (uuid.UUID, [uuid.UUID(int=0), uuid.UUID(int=2**128 - 1)], ["1234"]),
    "UUID4": (p.UUID4, [uuid.UUID(int=5, version=4)], [1]),
    "Decimal": (decimal.Decimal, ["1.50", "-0", "1E+30", "1e-9"], [None]),
    "bounded Decimal": (p.condecimal(ge=0, max_digits=5, decimal_places=2), ["123.45", "0", "0.5"], [-1]),
    "Fraction": (fractions.Fraction, ["1/3"], []),
    "complex": (complex, [1 + 2j], [None]),
    "int": (int, [2**53, 2**64 + 1, -(10**30)], [1.5]),
    "Literal": (Literal[9007199254740992], [9007199254740992], [9007199254740993]),
    "float": (p.confloat(multiple_of=0.1, le=1e30), [0.3, 0.7, 1e20], [0.35]),
    "bytes": (bytes, [b"text"], [1]),
    "Base64Str": (p.Base64Str, ["aGk="], [1]),
    "Base64UrlBytes": (p.Base64UrlBytes, [b"aGk="], [1]),
    "ByteSize": (p.ByteSize, ["1.5 KiB"], [None]),
    "SecretStr": (p.SecretStr, ["s"], [1]),
    "Path": (pathlib.Path, ["a/b c"], [1]),
    "IPv4": (ipaddress.IPv4Address, ["192.0.2.1"], ["192.0.2"]),
    "IPv6": (ipaddress.IPv6Address, ["::1", "::ffff:192.0.2.1", "fe80::1%eth0"], [":::"]),
    "network": (p.IPvAnyNetwork, ["192.0.2.0/24"], []),
    "Pattern": (re.Pattern, [r"(?P<a>x)\Z", r"(?i)[\w\-]+"], ["("]),
    "length": (p.constr(min_length=2, max_length=2), ["😀😀", "e\u0301"], ["😀", "abc"]),
    "enum": (Level, ["low"], ["high"]),
    "set": (frozenset[tuple[str, str]], [{("ab", "c"), ("a", "bc")}], [[1]]),
    "tuple": (Point, [(1, 2.5)], [[1]]),
    "dict by int": (dict[int, str], [{1: "a"}], [{"1": 1}]),
    "dict by enum": (dict[Level, int], [{"low": 1}], [{"high": 1}]),
    "dict by date": (dict[dt.datetime, int], [{noon: 1}], [{"noon": 1}]),
    "dict by pattern": (dict[rust(r"^(?P<a>x)\-"), int], [{"x-": 1}], [{"x-": "a"}]),
    "union": (Annotated[Cat | Dog, p.Field(discriminator="kind")], [{"kind": "dog", "friends": [{"kind": "dog"}]}], [{"kind": "cow"}]),
    "JsonValue": (p.JsonValue, [{"a": [None]}], []),
    "named group": (rust(r"^(?P<a>x)+$"), ["xx"], ["y"]),
    "anchors": (rust(r"\Aab\z"), ["ab"], ["ab\n", "Aabz"]),
    "flag i": (rust(r"(?i)^yes|köln$"), ["YES", "KÖLN"], ["no"]),
    "flag s": (rust(r"(?s)^a.b$"), ["a\nb"], ["ab"]),
    "dot": (rust(r"^a.b$"), ["a\rb", "a\u2028b", "a\x85b", "a😀b"], ["a\nb", "a😀😀b"]),
    "space": (rust(r"^\s[\s]$"), ["\r\x85", "\x85\u2028"], ["\ufeff ", " \ufeff", "😀 "]),
    "not a space": (rust(r"^\S[\S]$"), ["\ufeff😀", "😀\ufeff"], ["\x85a", "a\x85", "a\u2028", "😀"]),
    "flag m": (rust(r"(?m)^b$"), ["a\nb"], ["ab"]),
    "letters": (rust(r"^\pL+\x{21}$"), ["Köln!"], ["1!"]),
    "word": (rust(r"^\w+$"), ["Köln", "東京_1", "हिन्दी"], ["a b", "a-b"]),
    "word in a class": (rust(r"(?i)^[\w\-.]+$"), ["Köln-Süd.1"], ["a b"]),
    "not a word": (rust(r"^\W+$"), ["- !"], ["ö"]),
    "only letters": (python(r"^[^\W\d_]+$"), ["Köln"], ["a1", "a_", "a-", "a٣"]),
    "digits": (rust(r"^\d+\D$"), ["١٢x"], ["a", "1٣"]),
    "boundary": (rust(r"\bÜber\b"), ["so Über."], ["Überall", "Übersß", "ßÜber"]),
    "words in a list": (list[rust(r"^\w+$")] | None, [["Köln"]], [["-"]]),
    "dict by word": (dict[rust(r"^\w+$"), int], [{"Köln": 1}], [{"Köln": "a"}]),
    "escapes": (rust(r"^[\w\-.]+\@\#]$"), ["a-b.c@#]"], ["a b@#]"]),
    "reference": (python(r"^(?P<q>['\"]).{,3}(?P=q)\Z"), ["'ab'"], ["'ab\"", "'abcd'"]),
    "lookahead": (python(r"^(?=.*\d)\S{4,}a{x}$"), ["abc1a{x}"], ["abcda{x}"]),
}


def takes(model, value):
    try:
        return bool(model.model_validate_json(json.dumps({"field": value})))
    except p.ValidationError:
        return False


printed = {}
for name, (kind, values, refused) in CASES.items():
    model = p.create_model("Case", field=(kind, ...))
    assert not any(takes(model, value) for value in refused), name
    printed[name] = {
        "schemas": [model.model_json_schema(mode=mode) for mode in ("validation", "serialization")],
        "written": [model(field=value).model_dump_json() for value in values],
        "refused": [json.dumps({"field": value}) for value in refused],
    }
print(json.dumps(printed))
