"""The one kind of error that users are meant to read."""


class ReefError(Exception):
    """Names a cause and, where there is one, the way out. Surfaces show it without a traceback."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause}\n  {remedy}" if remedy else cause)
        self.cause = cause
        self.remedy = remedy

    @property
    def in_one_line(self) -> str:
        return " ".join(". ".join(filter(None, (self.cause, self.remedy))).split())


class Bug(ReefError):
    """Stands for an exception that nothing expected."""


def explain(error: Exception) -> ReefError:
    """Any error, in the words that a user is shown."""
    if isinstance(error, ReefError):
        return error
    if isinstance(error, OSError):
        about = f"{error.filename}: " if error.filename else ""
        return ReefError(_printable(f"{about}{error.strerror or error}"))
    return Bug(
        _printable(f"Reef itself failed: {type(error).__name__}: {error}"),
        "This is a bug. Set REEF_DEBUG=1 to see where it happened.",
    )


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def counted(number: int, noun: str) -> str:
    """`1 file`, `2 files`: for messages."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun[:-1]}ies" if noun.endswith("ry") else f"{number:,} {noun}s"
