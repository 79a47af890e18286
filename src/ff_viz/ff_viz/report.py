"""The report: one HTML page that needs no network."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from ff_model.files import write_atomically
from ff_model.model import Model
from ff_viz.figures import Timeline, draw_timeline, primitive_colour


def write_report(
    path: Path,
    model: Model,
    sections: Mapping[str, Sequence[Timeline]],
    summary: Sequence[str] = (),
) -> None:
    """Write the model's behaviours, and a figure of each timeline under its section's title."""
    environment = jinja2.Environment(loader=jinja2.PackageLoader("ff_viz", "."), autoescape=True)
    page = environment.get_template("report.html").render(
        model=model,
        summary=summary,
        colour=primitive_colour,
        sections={
            title: [(timeline.recording.name, _picture(model, timeline)) for timeline in timelines]
            for title, timelines in sections.items()
        },
    )
    write_atomically(path, page.encode())


def _picture(model: Model, timeline: Timeline) -> str:
    image = io.BytesIO()
    draw_timeline(model, timeline).savefig(image, format="png", dpi=110)
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
