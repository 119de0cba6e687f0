"""The self-contained HTML report."""

import io

import jinja2
from matplotlib.figure import Figure

from lbsearch.measurement.result import Measurement
from lbsearch.report import figures


def render(result: Measurement) -> str:
    figure, svg = Figure(layout="constrained"), io.StringIO()
    figures.complexity(result, figure.add_subplot())
    figure.savefig(svg, format="svg", metadata={"Date": None})
    templates = jinja2.Environment(loader=jinja2.PackageLoader("lbsearch.report"), autoescape=True)
    plot = svg.getvalue()
    return templates.get_template("report.html").render(result=result, plot=plot[plot.index("<svg") :])
