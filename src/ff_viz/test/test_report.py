import re

import numpy as np

from ff_model.recording import Recording
from ff_model.settings import Settings
from ff_model.training import train
from ff_viz.figures import Timeline
from ff_viz.report import write_report


def test_the_report_needs_no_network_and_keeps_names_as_text(tmp_path):
    wave = np.cos(np.linspace(0, 12, 80))[:, None]
    lesson = Recording("<script>x</script>", 10.0, ("$\\bad{$",), wave)
    model = train([lesson], Settings(lower_updates=10, higher_updates=10))
    write_report(tmp_path / "r.html", model, {"Taught": [Timeline(lesson, model.segment(lesson))]})
    page = (tmp_path / "r.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;x" in page
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"]
