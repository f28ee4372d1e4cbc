"""The rows of the README's table."""


def head() -> None:
    print("| Work | Measured | At most | |\n|---|---|---|---|")


def row(work: str, measured: str, target: str = "", holds: bool | None = None) -> None:
    verdict = {True: "met", False: "**missed**", None: ""}[holds]
    print(f"| {work} | {measured} | {target} | {verdict} |", flush=True)


def ratio(work: str, sides: tuple[float, float], unit: str, limit: float | None = None) -> None:
    times = sides[0] / sides[1]
    measured = f"{times:.2f} x {unit} ({sides[0] * 1000:,.0f} ms / {sides[1] * 1000:,.0f} ms)"
    row(work, measured, f"{limit:g}" if limit else "", times <= limit if limit else None)


def memory(work: str, megabytes: float, limit: float) -> None:
    row(work, f"{megabytes:.0f} MB", f"{limit:.0f} MB", megabytes <= limit)
