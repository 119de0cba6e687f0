"""Figures, each drawn on an Axes that it is given."""

from matplotlib.axes import Axes

from lbsearch.measurement.result import Measurement


def complexity(result: Measurement, ax: Axes) -> Axes:
    """N against H on log-log axes."""
    for label in result.learners:
        rows = [(row.horizon, row.learners[label]) for row in result.horizons if label in row.learners]
        known = [(h, n.complexity, n.low, n.high) for h, n in rows if not n.censored]
        horizons, values, lows, highs = zip(*known, strict=True) if known else ((),) * 4
        (line,) = ax.plot(horizons, values, marker="o", label=label.replace("$", r"\$"))
        ax.fill_between(horizons, lows, highs, color=line.get_color(), alpha=0.15)
        limits = [(h, n.complexity) for h, n in rows if n.censored]
        ax.plot([h for h, _ in limits], [n for _, n in limits], "^", color=line.get_color(), fillstyle="none")
    ax.set_xscale("log", base=2)
    ax.set(yscale="log", xlabel="horizon H", ylabel="episodes N")
    ax.legend()
    return ax
