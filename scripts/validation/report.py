"""The table and the plots."""

from pathlib import Path

from validation.runs import Figure, Outcome

Results = dict[int, Outcome]


def limit_of(figure: Figure) -> str:
    high = figure.form.format(figure.high)
    return f"{figure.form.format(figure.low)} to {high}" if figure.low else high


def cell(figure: Figure | None) -> str:
    if not figure:
        return ""
    return figure.form.format(figure.value) if figure.passes else f"**{figure.form.format(figure.value)}**"


def table(title: str, resolution: str, results: Results) -> str:
    """A figure that misses its limit is in bold."""
    lines = [
        f"### {title}",
        "",
        f"| {resolution} | {' | '.join(map(str, results))} | Limit |",
        "|---" * (len(results) + 2) + "|",
    ]
    for name, first in {f.name: f for outcome in results.values() for f in outcome.figures}.items():
        row = [next((f for f in outcome.figures if f.name == name), None) for outcome in results.values()]
        lines.append(f"| {name} | {' | '.join(map(cell, row))} | {limit_of(first)} |")
    return "\n".join(lines) + "\n"


def updated(page: str, title: str, results: Results) -> str:
    """The page, with these results in the table under the title. Its other columns stay as they are."""
    start = page.index("\n|", page.index(f"\n### {title}\n")) + 1
    end = page.index("\n\n", start)
    head, rule, *lines = page[start:end].split("\n")
    columns = head[2:-2].split(" | ")
    rows = {line[2:].split(" | ")[0]: line[2:-2].split(" | ") for line in lines}
    for resolution, outcome in results.items():
        for figure in outcome.figures if str(resolution) in columns else []:
            row = rows.setdefault(figure.name, [figure.name, *[""] * (len(columns) - 1)])
            row[columns.index(str(resolution))], row[-1] = cell(figure), limit_of(figure)
    return (
        page[:start]
        + "\n".join([head, rule, *(f"| {' | '.join(row)} |" for row in rows.values())])
        + page[end:]
    )


def plot(title: str, results: Results, path: Path) -> None:
    from matplotlib.figure import Figure as Picture  # Only plots need it.

    curves = max((outcome.curves for outcome in results.values()), key=len)
    picture = Picture(figsize=(2 + 4.5 * len(curves), 3.8), layout="constrained")
    picture.suptitle(title)
    for k, curve in enumerate(curves):
        axes = picture.add_subplot(1, len(curves), k + 1, xlabel=curve.axes[0], ylabel=curve.axes[1])
        if curve.reference:
            axes.plot(
                *curve.reference,
                "ko" if len(curve.reference[0]) < 60 else "k-",
                ms=4,
                lw=1,
                label="reference",
            )
        for rows, outcome in results.items():
            if outcome.curves:
                axes.plot(*outcome.curves[k].simulated, lw=1, label=f"{rows} rows")
        axes.legend()
    picture.savefig(path, dpi=100)
