import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from ff_model.data.recording import Recording
from ff_model.errors import InputError
from ff_model.learning.composition import bind
from ff_model.learning.editing import rename
from ff_model.learning.training import train
from ff_model.levels.schedule import ProgramRef
from ff_model.settings import Settings
from ff_viz.colours import appearance, primitive_colour, rgb
from ff_viz.plots.timeline import Timeline
from ff_viz.report import sketches
from ff_viz.report.page import write_report

HOSTILE = "</script><script>$\\bad{$ 挥\x07\"'"


@pytest.fixture(scope="module")
def model():
    wave = np.cos(np.linspace(0, 4 * np.pi, 80))[:, None]
    lesson = Recording(HOSTILE, 10.0, (HOSTILE,), wave)
    return rename(
        train([lesson], Settings(lower_updates=10, higher_updates=10)), "p1", HOSTILE[:-3]
    )


def test_the_report_needs_no_network_and_keeps_names_as_text(model, tmp_path):
    model = bind(model, "tap", ProgramRef("tap.npz", {HOSTILE: 0.0}), 2.0)
    run = Timeline.generated(model, HOSTILE)
    write_report(tmp_path / "r.html", model)
    write_report(tmp_path / "r.html", model, {HOSTILE: [run]}, [HOSTILE], animated=run)
    page = (tmp_path / "r.html").read_text()
    assert page.count("<script>") == page.count("</script>") == 1
    assert "&lt;/script&gt;&lt;script&gt;" in page
    assert "motor program" in page
    assert "://" not in page
    assert set(re.findall(r'(?:src|href)="(#|.{10})', page)) == {"#", "data:image"}
    pictures = re.findall(r'base64,([^"]+)', page)
    assert len(pictures) == 4
    for picture in pictures:
        assert not ElementTree.fromstring(base64.b64decode(picture)).findall(".//{*}script")


@pytest.mark.parametrize("name", ["notes.txt", "index.html", "link.html"])
def test_the_report_replaces_no_other_file(model, tmp_path, name):
    (tmp_path / "link.html").symlink_to("table.csv")
    (tmp_path / name).write_text("<title>mine</title>")
    with pytest.raises(InputError, match="not a report"):
        write_report(tmp_path / name, model)
    assert (tmp_path / name).read_text() == "<title>mine</title>"


def test_cards_and_arrows_count_the_uses(model):
    cards = sketches.cards(model, sketches.Plane(model, model.lessons[0].bridged))
    assert [(card.uses.total(), len(card.paths)) for card in cards] == [(2, 2), (2, 2)]
    assert [card.seconds[1] for card in cards] == pytest.approx([2, 2], abs=0.15)
    arrows = sketches.succession(model)["arrows"]
    assert {(a["from"], a["to"]): a["count"] for a in arrows} == {(0, 1): 2, (1, 0): 1}


@pytest.mark.parametrize(("count", "least"), [(7, 0.07), (30, 0.04)])
def test_every_kind_of_eye_tells_the_primitives_apart(count, least):
    looks = appearance(np.array([rgb(primitive_colour(each)) for each in range(count)]))
    gaps = np.linalg.norm(looks[:, None] - looks, axis=-1).min(axis=-1)
    assert gaps[np.triu_indices(count, 1)].min() > least
