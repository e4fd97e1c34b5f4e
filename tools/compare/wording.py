"""Figures as people like to read them."""

from results import TUNED, Case, Cell, Results, has_tuned_peers, mean_lead

MISSING = "-"


def three_digits(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"


def ratio(value: float | None) -> str:
    return MISSING if value is None else f"{value:.2f}"


def size_text(size: int) -> str:
    for unit, shift in (("MiB", 20), ("KiB", 10)):
        if size % (1 << shift) == 0:
            return f"{size >> shift} {unit}"
    return f"{size} B"


def title(case: Case) -> str:
    return f"{'ping-pong' if case.kind == 'pingpong' else case.kind} {size_text(case.size)}"


def figure(cell: Cell, name: str) -> str:
    """The one-way time of a ping-pong, or the rate of a stream."""
    time = cell.times.get(name)
    if time is None:
        return MISSING
    if cell.kind == "stream" and cell.size < 1024:
        return f"{three_digits(1e-6 / time)} M/s"
    if cell.kind == "stream":
        return f"{three_digits(cell.size / time / 1e9)} GB/s"
    for unit, scale in (("ns", 1e9), ("µs", 1e6)):
        if time * scale < 999.5:
            return f"{three_digits(time * scale)} {unit}"
    return f"{three_digits(time * 1e3)} ms"


def library(results: Results, name: str) -> str:
    return results.libraries[name] + (" tuned" if name.endswith(TUNED) else "")


def summary(results: Results) -> str:
    each = ", ".join(f"{transport} {ratio(mean_lead(cells))}"
                     for transport, cells in results.by_transport().items())
    counted = sum(cell.lead() is not None for cell in results.cells)
    text = f"Geometric mean lead {ratio(mean_lead(results.cells))} over {counted} cells ({each})"
    if has_tuned_peers(results.cells):
        text += f"; {ratio(mean_lead(results.cells, tuned=True))} counting the hand-tuned peers"
    return text + (f". Failed runs: {results.failed_runs}." if results.failed_runs else ".")


def method(results: Results) -> str:
    loss = f", with {results.loss:g}% of UDP datagrams dropped" if results.loss else ""
    return (f"Fastest of {results.repeats} interleaved repeats of at least {results.seconds:g} s, "
            f"on two cores of {results.processor}{loss}.")
