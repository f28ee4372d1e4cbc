"""Tables as a `.prisma` file defines them. Its syntax is one declaration to a line."""

import re
from collections.abc import Iterator

from reef_lsp.files.text import Text
from reef_lsp.index.file_facts import TableModel

_BLOCK = re.compile(r"\s*(model|view)\s+(\w+)\s*\{")
_FIELD = re.compile(r"\s*(\w+)\s+(\w+)")
_MAP = re.compile(r'@map\(\s*(?:name:\s*)?"([^"]+)"')
_COMMENT = re.compile(r'("[^"]*")|//.*')


def prisma_models(text: Text) -> Iterator[TableModel]:
    lines = [_COMMENT.sub(r"\1", line) for line in text.lines]
    blocks = {at: found[2] for at, line in enumerate(lines) if (found := _BLOCK.match(line))}
    for start, name in blocks.items():
        table, columns = name, []
        for at in range(start + 1, len(lines)):
            line = lines[at]
            mapped, field = _MAP.search(line), _FIELD.match(line)
            if line.lstrip().startswith("}") or at in blocks:
                break
            if mapped and "@@map" in line:
                table = mapped[1]
            elif field and field[2] not in blocks.values() and "@relation" not in line:
                columns.append(mapped[1] if mapped else field[1])
        yield TableModel(name, table, "prisma", text.line_span(start + 1), tuple(columns))
