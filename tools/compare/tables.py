"""Results as text: every contender for a terminal, and the best of them in Markdown."""

from results import FLOOR, WEFT, Cell, Results, has_tuned_peers
from wording import MISSING, figure, method, ratio, summary, title


def terminal_line(first: str, columns: list[str]) -> str:
    return f"{first:<18}" + "".join(f" {column:>11}" for column in columns)


def terminal_heading(transport: str, names: list[str]) -> str:
    return terminal_line(transport, [*names, "lead", "lead+", "target"])


def terminal_row(cell: Cell, names: list[str], loss: float) -> str:
    ratios = [cell.lead(), cell.lead(tuned=True), cell.target(loss)]
    line = terminal_line(title(cell), [*(figure(cell, name) for name in names), *map(ratio, ratios)])
    return line + ("  short" if cell.falls_short(loss) else "")


def markdown_columns(results: Results, cell: Cell, tuned: bool) -> dict[str, str]:
    def peer(name: str | None) -> str:
        return f"{figure(cell, name)}, {results.libraries[name]}" if name else MISSING

    def lead(value: float | None) -> str:
        return f"**{ratio(value)}**" if value is not None and value < 1 else ratio(value)

    columns = {"": title(cell), "weft": figure(cell, WEFT), "Best peer": peer(cell.fastest()),
               "Lead": lead(cell.lead()), "Target": ratio(cell.target(results.loss))}
    if tuned:
        columns["Best tuned peer"] = peer(cell.fastest(default=False, tuned=True))
        columns["Lead over all"] = lead(cell.lead(tuned=True))
    return columns | {"Floor": figure(cell, FLOOR)}


def markdown(results: Results) -> str:
    lines = [summary(results), method(results), "A lead in bold is below 1: weft is behind."]
    for transport, cells in results.by_transport().items():
        rows = [markdown_columns(results, cell, has_tuned_peers(cells)) for cell in cells]
        lines += ["", f"### {transport}", "", f"| {' | '.join(rows[0])} |",
                  "|---" * len(rows[0]) + "|"]
        lines += [f"| {' | '.join(row.values())} |" for row in rows]
    return "\n".join(lines)
