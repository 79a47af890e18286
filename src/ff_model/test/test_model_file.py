import io
import json
import os
import pickle
import time
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ff_model
from ff_model.errors import InputError
from ff_model.io import model_file
from ff_model.io.header import FORMAT_VERSION
from ff_model.learning.composition import bind
from ff_model.levels.schedule import ProgramRef


@pytest.fixture
def saved(model, tmp_path):
    model_file.save(model, tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, **changes):
    with np.load(path) as arrays:
        content = dict(arrays)
    np.savez(path, **content | changes)


def redescribe(path, **changes):
    with np.load(path) as arrays:
        description = json.loads(arrays["description"].item())
    rewrite(path, description=json.dumps(description | changes))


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
        (lambda p: rewrite(p, centre=np.ones(2, bool)), "damaged"),
        (lambda p: redescribe(p, rate=0), r"^[^\n]*wrong at rate .*greater than 0[^\n]*$"),
        (lambda p: redescribe(p, channels=["a", 2]), r"wrong at channels\.1 "),
        (lambda p: redescribe(p, segmenter=None), "no segmenter"),
        (lambda p: redescribe(p, settings={"recipe": "paper"}), "do not fit its lower level"),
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


def variant(model, name):
    return ff_model.rename(model, next(iter(model.behaviours)), name)


def first_names(folder):
    return {p.name: next(iter(model_file.load(p).behaviours)) for p in folder.iterdir()}


def test_every_replaced_model_is_kept_as_it_was(model, tmp_path):
    path = tmp_path / "m.npz"
    assert model_file.save(variant(model, "first"), path) is None
    path.chmod(0o600)
    kept = [model_file.save(variant(model, name), path) for name in ("second", "third", "third")]
    assert kept == [tmp_path / "m.old1.npz", tmp_path / "m.old2.npz", None]
    assert first_names(tmp_path) == {
        "m.old1.npz": "first",
        "m.old2.npz": "second",
        "m.npz": "third",
    }
    assert {p.stat().st_mode & 0o777 for p in tmp_path.iterdir()} == {0o600}


def test_a_model_replaces_only_what_it_was_made_from_without_keeping_it(saved):
    mine, theirs = model_file.load(saved), model_file.load(saved)
    for name in ("mine", "still mine"):
        assert model_file.save(mine := variant(mine, name), saved) is None
    model_file.save(variant(theirs, "theirs"), saved)
    assert first_names(saved.parent) == {"model.old1.npz": "still mine", "model.npz": "theirs"}


def test_edits_at_once_take_turns(saved):
    def add_a_letter(model):
        time.sleep(0.01)
        return variant(model, next(iter(model.behaviours)) + "s")

    link = saved.with_name("link.npz")
    link.symlink_to(saved)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(model_file.edit, [saved, link] * 8, [add_a_letter] * 16))
    assert first_names(saved.parent) == dict.fromkeys(
        ["model.npz", "link.npz"], "square" + "s" * 16
    )


def test_an_edited_copy_of_a_private_model_is_private(saved):
    saved.chmod(0o600)
    model_file.edit(saved, lambda model: variant(model, "x"), saved.with_name("copy.npz"))
    assert saved.with_name("copy.npz").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("entries", [{"a": [1]}, {"description": "mine"}, {"description": "{}"}])
def test_a_users_arrays_are_not_taken_for_a_model(model, tmp_path, entries):
    np.savez(tmp_path / "arrays.npz", **entries)
    with pytest.raises(InputError, match="is not a model"):
        model_file.save(model, tmp_path / "arrays.npz")
    assert list(np.load(tmp_path / "arrays.npz")) == list(entries)


def test_a_model_holds_its_programs(model, saved):
    program = ProgramRef("tap.npz", {"a": 0.0}, bytes(range(256)))
    model_file.save(bind(model, "tap", program, 1.0), saved)
    assert list(model_file.load(saved).programs.values()) == [program]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_model_of_each_format_is_read_and_runs(version):
    model = model_file.load(Path(__file__).with_name("models") / f"format{version}.npz")
    rollout = model.generate("corner")
    corners = [(0, 0), (1, 0), (1, 1), (1, 0), (0, 0)]
    assert rollout.values[[0, 16, 32, 47, -1]] == pytest.approx(np.array(corners), abs=0.05)
    assert len(model.segment(rollout)) == len(model.plan("corner"))


class Trap:
    """Unpickling this makes a folder."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("entry", ["description", "centre", None])
def test_a_pickle_is_never_run(saved, entry):
    trap = Trap(saved.with_name("sprung"))
    if entry:
        rewrite(saved, **{entry: np.array(trap, dtype=object)})
    else:
        saved.write_bytes(pickle.dumps(trap))
    with pytest.raises(InputError, match="not a model"):
        model_file.load(saved)
    assert not saved.with_name("sprung").exists()


def header_of(shape):
    header = io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


def add(path, *parts):
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("extra.npy", "w") as entry,
    ):
        entry.writelines(parts)


@pytest.mark.parametrize(
    ("inflate", "cause"),
    [
        (lambda p: os.truncate(p, 2**33), "larger than"),
        (lambda p: add(p, header_of((2**25,)), *[bytes(2**20)] * 256), "larger than"),
        (lambda p: add(p, header_of((2**40, 0))), "larger than"),
        (lambda p: add(p, header_of((2**28,))), "larger than"),
    ],
)
def test_an_oversized_model_is_refused_without_being_unpacked(saved, inflate, cause):
    inflate(saved)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            model_file.load(saved)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()
