"""What must hold for any input, tried on seeded random ones."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from ff_model.data.recording import Recording
from ff_model.data.sampler import Sampler
from ff_model.errors import InputError
from ff_model.io import model_file
from ff_model.learning.training import train
from ff_model.segmentation.clustering import find_primitives
from ff_model.settings import Settings

seeded = pytest.mark.parametrize("seed", range(12))


def stream(rng):
    """A model's rate, and uneven samples with gaps and missing values."""
    rate, source = rng.choice([5, 10, 30]), rng.choice([4, 10, 33, 200])
    gaps = rng.uniform(0.3, 1.7, 300) / source + (rng.random(300) < 0.02) * rng.uniform(0, 1, 300)
    values = np.cumsum(rng.normal(size=(300, 2)), axis=0)
    values[rng.random(values.shape) < 0.05] = np.nan
    return rate, np.cumsum(gaps), values


def resample(rate, times, values, until):
    sampler = Sampler(rate)
    sampler.push(["a", "b"], times, values)
    return sampler.sample(np.arange(int(until * rate)), ["a", "b"])


@seeded
def test_resampling_is_causal(seed):
    rate, times, values = stream(np.random.default_rng(seed))
    whole, start = (resample(rate, times[:n], values[:n], times[149]) for n in (300, 150))
    np.testing.assert_allclose(start, whole, atol=1e-9)


@seeded
def test_a_step_lies_within_what_was_lately_measured(seed):
    rate, times, values = stream(np.random.default_rng(seed))
    sampled = resample(rate, times, values, times[-1])
    assert np.isfinite(sampled).any()
    for step, column in np.argwhere(np.isfinite(sampled)):
        ages = step / rate - times
        recent = values[(ages > -0.03 / rate) & (ages < max(0.3, 3 / rate)), column]
        assert np.nanmin(recent) - 1e-9 <= sampled[step, column] <= np.nanmax(recent) + 1e-9


@seeded
def test_resampling_ignores_units_and_stray_samples(seed):
    rng = np.random.default_rng(seed)
    rate, times, values = stream(rng)
    plain, (gain, offset) = resample(rate, times, values, times[-1]), rng.normal(0, 100, 2)
    after = rng.integers(1, 300, 60)
    strays = times[np.maximum(0, after - rng.integers(1, 20, 60))]
    spoilt = np.insert(gain * values + offset, after, 1e9, axis=0)
    sampled = resample(rate, np.insert(times, after, strays), spoilt, times[-1])
    np.testing.assert_allclose(sampled, gain * plain + offset, atol=1e-6)


def motion(rng, name="take"):
    """Smooth moves between random places, with rests, noise and a hidden channel."""
    places, parts = rng.normal(size=(rng.integers(3, 9), rng.integers(2, 6))), []
    for here, there in pairwise(places):
        eased = (1 - np.cos(np.linspace(0, np.pi, rng.integers(8, 30)))) / 2
        parts += [here + eased[:, None] * (there - here), np.tile(there, (rng.choice([0, 60]), 1))]
    values = np.vstack(parts)
    values += rng.normal(0, 0.002, values.shape)
    values[rng.integers(len(values)) :][:5, -1] = np.nan
    return Recording.of(name, values)


@seeded
def test_segments_tile_a_take_and_are_long_enough(seed):
    rng = np.random.default_rng(seed)
    take, shortest = motion(rng), rng.integers(1, 8)
    segmenter, (unlabelled,) = find_primitives([take], min_duration=shortest / take.rate)
    assert (unlabelled.cuts[0], unlabelled.kept[unlabelled.cuts[-1]]) == (0, len(take.values) - 1)
    assert np.diff(unlabelled.cuts).min() >= shortest
    used = list(dict.fromkeys(segmenter.label(unlabelled.descriptors)))
    assert used == list(range(len(used)))


@seeded
def test_cuts_do_not_depend_on_the_origin_or_the_order_of_channels(seed):
    rng = np.random.default_rng(seed)
    take = motion(rng)
    moved = rng.permutation(take.values + rng.normal(0, 5, len(take.channels)), axis=1)
    (first,), (second,) = (find_primitives([t])[1] for t in (take, replace(take, values=moved)))
    assert first.kept[first.cuts].tolist() == second.kept[second.cuts].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_any_model_is_read_back_as_it_was_saved(seed, tmp_path):
    name = ["plain", "a/b, c", "挨拶"][seed]
    model = train([motion(np.random.default_rng(seed), name)], Settings(lower_updates=20))
    model_file.save(model, tmp_path / "m.npz")
    loaded = model_file.load(tmp_path / "m.npz")
    assert model_file.digest(loaded) == model_file.digest(model)
    np.testing.assert_array_equal(loaded.generate(name).values, model.generate(name).values)


SPOILERS = (
    lambda values: values[:-1],
    lambda values: values[..., :-1],
    lambda values: values[None],
    lambda values: values[:0],
    lambda values: -1 - values,
    lambda values: values.astype(str),
    lambda values: values.astype(complex),
    lambda values: values.astype(int),
)


@pytest.mark.parametrize("spoil", SPOILERS)
def test_a_model_with_any_array_spoilt_is_refused_or_runs(model, lessons, spoil, tmp_path):
    model_file.save(model, path := tmp_path / "m.npz")
    with np.load(path) as file:
        arrays, refused = dict(file), 0
    for name in arrays.keys() - {"description"}:
        np.savez(path, **arrays | {name: spoil(arrays[name])})
        try:
            loaded = model_file.load(path)
        except InputError:
            refused += 1
            continue
        assert np.isfinite(loaded.generate("square").values).all(), name
        assert loaded.segment(replace(lessons[0], values=lessons[0].values[2:])), name
    assert refused
