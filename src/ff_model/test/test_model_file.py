import json
import os

import numpy as np
import pytest

from ff_model import model_file
from ff_model.errors import InputError


@pytest.fixture
def saved(model, tmp_path):
    model_file.save(model, tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, **changes):
    with np.load(path) as arrays:
        content = dict(arrays)
    np.savez(path, **content | changes)


def test_a_saved_model_does_what_the_original_does(model, lessons, saved):
    loaded = model_file.load(saved)
    assert model_file.digest(loaded) == model_file.digest(model)
    np.testing.assert_array_equal(loaded.generate("zigzag").values, model.generate("zigzag").values)
    assert loaded.segment(lessons[0]) == model.segment(lessons[0])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda p: p.unlink(), "No such file"),
        (lambda p: p.write_bytes(b""), "empty"),
        (lambda p: p.write_text("time,a\n"), "not a model"),
        (lambda p: p.write_bytes(p.read_bytes()[:5000]), "damaged"),
        (lambda p: np.savez(p, other=np.zeros(3)), "not a model"),
        (lambda p: rewrite(p, centre=np.zeros(3)), "centre has the shape"),
        (lambda p: rewrite(p, centre=np.full(2, np.nan)), "not finite"),
        (lambda p: rewrite(p, half_range=np.zeros(2)), "not positive"),
        (lambda p: rewrite(p, lower_from_hidden=np.zeros((2, 2))), "wrong shape"),
        (lambda p: rewrite(p, centre=np.array([print], dtype=object)), "pickle"),
        (lambda p: rewrite(p, description=json.dumps({"format": 99})), "newer release"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, damage, cause):
    damage(saved)
    with pytest.raises(InputError, match=cause):
        model_file.load(saved)


def test_a_flipped_byte_is_refused_or_harmless(model, saved):
    whole, refused = saved.read_bytes(), 0
    for place in np.random.default_rng(0).integers(len(whole), size=200):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            assert model_file.digest(model_file.load(saved)) == model_file.digest(model)
        except InputError:
            refused += 1
    assert refused > 100


def test_a_failed_save_leaves_the_old_file_and_no_draft(model, saved, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    saved.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(InputError, match="No space left"):
        model_file.save(model, saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [b"old"]
