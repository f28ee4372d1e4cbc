"""One spelling for each type, so that a migration and the database it built agree."""

import re

from reef_lsp.index.sql.cursor import Cursor, Kind
from reef_lsp.index.sql.dialect import Dialect

SERIALS = {
    **dict.fromkeys(("serial", "serial4"), "integer"),
    **dict.fromkeys(("bigserial", "serial8"), "bigint"),
    **dict.fromkeys(("smallserial", "serial2"), "smallint"),
}
_POSTGRES = SERIALS | {
    **dict.fromkeys(("int", "int4"), "integer"),
    **dict.fromkeys(("float", "float8"), "double precision"),
    "int8": "bigint",
    "int2": "smallint",
    "float4": "real",
    "bool": "boolean",
    "decimal": "numeric",
    "varchar": "character varying",
    "char": "character",
    "varbit": "bit varying",
    "timestamp": "timestamp without time zone",
    "timestamptz": "timestamp with time zone",
    "time": "time without time zone",
    "timetz": "time with time zone",
}
_SIZE = re.compile(r"\([\d,]+\)")


def type_name(words: Cursor, *, sized: bool = True) -> str:
    """In lower case, and for PostgreSQL as psql shows it."""
    text = ""
    for word in words.words[words.at :]:
        if word.kind is not Kind.SIGN and text and text[-1] not in "(,.[":
            text += " "
        if word.kind is Kind.STRING:
            text += f"'{word.text}'"
        else:
            text += word.text if word.kind is Kind.QUOTED else word.text.lower()
    return postgres_type(text, sized=sized) if words.script.dialect is Dialect.POSTGRES else text


def postgres_type(text: str, *, sized: bool = True) -> str:
    text = re.sub(r"\b(public|pg_catalog)\.", "", text.replace('"', ""))
    if text.startswith("setof "):
        return "setof " + postgres_type(text.removeprefix("setof "), sized=sized)
    text, arrays = re.subn(r"\[\d*\]| array\b", "", text)
    size = _SIZE.search(text)
    text = _SIZE.sub("", text)
    text = _POSTGRES.get(text, text)
    if size and sized:
        zoned, space, zone = text.partition(" ")
        text = zoned + size[0] + space + zone if text.endswith(" zone") else text + size[0]
    return text + "[]" * bool(arrays)
