"""The table and the plots."""

from pathlib import Path

from validation.runs import Figure, Outcome

Results = dict[int, Outcome]


def limit_of(figure: Figure) -> str:
    high = figure.form.format(figure.high)
    return f"{figure.form.format(figure.low)} to {high}" if figure.low else high


def table(title: str, resolution: str, results: Results) -> str:
    """A figure that misses its limit is in bold."""
    lines = [
        f"### {title}",
        "",
        f"| {resolution} | {' | '.join(map(str, results))} | Limit |",
        "|---" * (len(results) + 2) + "|",
    ]
    for row in zip(*(outcome.figures for outcome in results.values()), strict=False):
        cells = [f.form.format(f.value) if f.passes else f"**{f.form.format(f.value)}**" for f in row]
        lines.append(f"| {row[0].name} | {' | '.join(cells)} | {limit_of(row[0])} |")
    return "\n".join(lines) + "\n"


def plot(title: str, results: Results, path: Path) -> None:
    from matplotlib.figure import Figure as Picture  # Only plots need it.

    curves = next(iter(results.values())).curves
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
