"""The report: one HTML page that needs no network."""

import base64
import io
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ff_model.control.objection import PAPER_BOUND
from ff_model.io import files
from ff_model.learning.verdict import GOOD, verdict
from ff_model.model import Model
from ff_model.segmentation.segmenter import Segment
from ff_viz.colours import ink_on, primitive_colour
from ff_viz.names import shortened
from ff_viz.plots.learning_curve import draw_curve
from ff_viz.plots.pb_map import draw_pb_map
from ff_viz.plots.timeline import Timeline, draw_timeline
from ff_viz.report import scenes, sketches

_LETTERS_ON_MAP = 10
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def _is_report(path: Path) -> bool:
    with path.open("rb") as page:
        return b"<title>ffmodel report</title>" in page.read(512)


_REPORT = files.Kind("a report of ffmodel's", _is_report)


def write_report(
    path: Path,
    model: Model,
    sections: Mapping[str, Sequence[Timeline]] | None = None,
    summary: Sequence[str] = (),
    animated: Timeline | None = None,
) -> None:
    """Write the report on a model. Raises InputError rather than replace another kind of file.

    `sections` has further timelines to draw, by their section's title. `summary` has sentences for
    the top of the page, and `animated` is a run to show as an animation.
    """
    files.require_room(path, _REPORT)
    loader = jinja2.PackageLoader("ff_viz", "report")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters["shortened"] = shortened
    environment.filters["millimetres"] = lambda metres: round(1000 * metres)
    plane = sketches.Plane(model, np.vstack([lesson.bridged for lesson in model.lessons]))
    colours = list(map(primitive_colour, range(len(model.primitives.names))))
    page = environment.get_template("report.html").render(
        model=model,
        names=model.primitives.names,
        colours=colours,
        inks=list(map(ink_on, colours)),
        summary=summary,
        bounds=(GOOD, PAPER_BOUND),
        verdicts={name: verdict(model, name) for name in model.behaviours},
        plane=plane,
        cards=sketches.cards(model, plane),
        scenes=scenes.primitive_scenes(model),
        graph=sketches.succession(model),
        film=sketches.film(model, animated) if animated else None,
        recordings=(recordings := _recordings(model)),
        longest=max(steps for _, steps, _ in recordings),
        motions={name: _picture(_compare(model, name)) for name in model.behaviours},
        pb_map=_picture(_map(model)),
        curve=_picture(draw_curve(model)) if len(model.curve) else None,
        sections={
            title: [(run.recording.name, _picture(draw_timeline(model, run))) for run in runs]
            for title, runs in (sections or {}).items()
        },
    )
    files.write(path, page.encode(errors="replace"), _REPORT)


def _recordings(model: Model) -> list[tuple[str, int, Sequence[Segment]]]:
    """Each take's name, steps and segments. A behaviour with one take has it as its lesson."""
    several = {take.name for take in model.takes}
    own = [
        (e.name or "(removed)", len(e.values) - 1, e.segments)
        for e in model.lessons
        if e.name not in several
    ]
    return own + [
        (
            f"{take.name}, {take.label}{' (set aside)' * bool(take.aside)}",
            len(take.values) - 1,
            model.segments_of(take),
        )
        for take in model.takes
    ]


def _compare(model: Model, name: str) -> Figure:
    lesson = model.lesson_of(name)
    taught = model.unscaled(name, lesson.values) if lesson else None
    return draw_timeline(model, Timeline.generated(model, name), taught)


def _map(model: Model) -> Figure:
    names = tuple(shortened(name, _LETTERS_ON_MAP) for name in model.primitives.names)
    return draw_pb_map(replace(model, primitives=replace(model.primitives, names=names)))


def _picture(figure: Figure) -> str:
    """Its text is left to the browser, which has fonts for every script."""
    drawing = io.StringIO()
    settings = {"svg.fonttype": "none", "svg.hashsalt": "ffmodel"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(drawing, format="svg", metadata={"Date": None})
    svg = _NOT_IN_XML.sub(" ", drawing.getvalue()).encode(errors="replace")
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
