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


def counted(number: int, noun: str) -> str:
    """`1 file`, `2 files`: for messages."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun[:-1]}ies" if noun.endswith("ry") else f"{number:,} {noun}s"
