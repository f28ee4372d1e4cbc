"""The files that were read last. What is known of one rests on its text alone, so the flows of
other files, and those after an edit, need not read it again."""

from reef_lsp.anchors.flow.program.source_file import SourceFile
from reef_lsp.anchors.flow.program.variables import Variables
from reef_lsp.files.text import Text

_MAX_KEPT = 1_500_000  # bytes of source, which take forty times as much once they are read
_MAX_FILES = 200


class ParsedFile:
    """Hold it for as long as anything that came from `variables` is in use."""

    def __init__(self, variables: Variables) -> None:
        self.variables, self.file = variables, variables.file
        self.size = len(self.file.text.utf8)

    def __del__(self) -> None:
        self.file.free()
        vars(self.variables).clear()


_kept: dict[str, ParsedFile] = {}  # the longest unused first


def parsed(path: str, language: str, code: Text) -> ParsedFile:
    """Raises OverLimit. Only one thread at a time may use this, or what it gives."""
    known = _kept.pop(path, None)
    if not (known and known.file.language == language and known.file.text.utf8 == code.utf8):
        known = ParsedFile(Variables(SourceFile(path, language, code)))
        excess = known.size + sum(one.size for one in _kept.values()) - _MAX_KEPT
        while _kept and (excess > 0 or len(_kept) >= _MAX_FILES):
            excess -= _kept.pop(next(iter(_kept))).size
    _kept[path] = known
    return known
