import io

import numpy as np
import pandas as pd
from click.testing import CliRunner

import ff_model
from ff_bringup.cli import ffmodel
from ff_model.io import model_file
from ff_recordings import read_recordings
from ff_recordings.lerobot.writer import DatasetWriter, Encoder, Episode


def segments(*words):
    result = CliRunner().invoke(ffmodel, ["segment", *map(str, words)], catch_exceptions=False)
    return pd.read_csv(io.StringIO(result.stdout))


def test_every_frame_of_every_episode_gets_one_primitive(tmp_path):
    root, model, table = tmp_path / "set", tmp_path / "m.npz", tmp_path / "one.csv"
    writer = DatasetWriter(root, "corner", 30, "", {"observation.state": ["a", "b"]}, [""])
    encoder = Encoder(30)
    encoder.add(np.zeros((16, 16, 3), np.uint8))
    video, halves = encoder.finish(), (61, 76)
    for half in halves:
        # One joint moves, and then the other.
        values = (1 - np.cos(np.pi * (np.arange(2 * half)[:, None] / half - [0, 1]).clip(0, 1))) / 2
        writer.add(Episode({"observation.state": values}, np.zeros(2 * half, int), video))
    writer.close()
    pd.DataFrame(values, columns=["a", "b"]).assign(time=np.arange(152) / 30).to_csv(table, index=0)
    model_file.save(ff_model.train(read_recordings([root]), ff_model.Settings(primitives=2)), model)

    found = segments(model, root, table)
    assert found.recording.tolist() == [str(root)] * 4 + [str(table)] * 2
    assert found.episode.fillna(-1).tolist() == [0, 0, 1, 1, -1, -1]
    assert found.primitive.tolist() == ["p1", "p2"] * 3
    firsts, lasts = found[::2], found[1::2]
    assert (firsts.start_frame.tolist(), lasts.end_frame.tolist()) == ([0] * 3, [122, 152, 152])
    assert firsts.end_frame.tolist() == lasts.start_frame.tolist()
    np.testing.assert_allclose(firsts.end_frame, firsts.end * 30)
    np.testing.assert_allclose(firsts.end_frame, [61, 76, 76], atol=8)
    assert list(segments(model, table)) == ["start", "end", "primitive"]
    assert list(segments(model, table, "--frames")) == list(found)
