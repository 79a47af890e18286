import numpy as np
import pytest

from ff_model.data.sampler import Sampler


def sample(times, values, steps, angle=False):
    sampler = Sampler(10)
    sampler.push(["a"], np.array(times), np.array(values, float)[:, None], [angle])
    return sampler.sample(np.arange(steps), ["a"])[:, 0]


def test_samples_at_the_models_rate_pass_unchanged():
    values = np.random.default_rng(0).normal(size=500)
    np.testing.assert_array_equal(sample(np.arange(500) * 0.1, values, 500), values)


def test_with_few_samples_a_step_is_the_mean_of_the_period_before_it():
    assert sample([0, 0.05, 0.1, 0.2], [0, 1, 3, 9], 3) == pytest.approx([0, 2, 9])


@pytest.mark.parametrize("source_rate", [60, 100, 250, 1000])
@pytest.mark.parametrize("tremor", [7, 8, 9.5, 10, 13, 15.5, 21, 26])
def test_a_tremor_above_half_the_rate_does_not_alias(source_rate, tremor):
    times = np.arange(6 * source_rate) / source_rate
    assert np.abs(sample(times, np.sin(2 * np.pi * tremor * times + 1), 60)[3:]).max() < 0.17


@pytest.mark.parametrize("source_rate", [25, 30, 50, 120])
def test_slow_motion_keeps_its_size_and_lags_by_at_most_half_a_step(source_rate):
    times = np.arange(6 * source_rate) / source_rate
    lags = np.arange(60) / 10 - sample(times, times, 60)
    assert 0 < lags[3:].min() <= lags.max() < 0.051
    assert np.ptp(sample(times, np.sin(np.pi * times), 60)) == pytest.approx(2, abs=0.04)


def test_a_jump_does_not_overshoot_and_rest_is_exact():
    times = np.arange(300) / 100
    sampled = sample(times, np.where(times < 1.03, 0.1, 0.7), 30)
    assert (set(sampled[3:11]), set(sampled[14:]), sampled.max()) == ({0.1}, {0.7}, 0.7)


def test_a_short_gap_is_held_and_a_long_one_is_missing():
    sampled = sample([0.1, 0.3, 1.0], [1, 2, 3], 11)
    np.testing.assert_array_equal(sampled, [np.nan, 1, 1, 2, 2, 2, *[np.nan] * 4, 3])


def test_late_repeated_and_infinite_samples_do_no_harm():
    assert sample([0, 0.1, 0.05, 0.1, 0.2], [1, 2, 99, 99, np.inf], 3) == pytest.approx([1, 2, 2])


def test_an_angle_is_unwrapped_before_it_is_averaged():
    turning = np.linspace(2.5, 10, 201)
    wrapped = np.angle(np.exp(1j * turning))
    wrapped[20] = turning[20] = np.nan
    times = np.arange(201) * 0.01
    assert sample(times, wrapped, 21, angle=True) == pytest.approx(sample(times, turning, 21))


def test_live_sampling_equals_offline_sampling():
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.uniform(0.005, 0.06, 300))
    values = np.angle(np.exp(1j * np.cumsum(rng.normal(0.1, 0.1, (300, 2)), axis=0)))
    values[100:130, 1] = np.nan
    offline, live, rows = Sampler(10), Sampler(10), []
    offline.push(["a", "b"], times, values, [True, True])
    for i, (time, (a, b)) in enumerate(zip(times, values, strict=True)):
        live.push_one(time, {"a": a, "b": b} if i % 2 else {"b": b, "a": a}, angles=True)
        while len(rows) <= live.last_complete_step():
            rows.append(live.sample(np.array([len(rows)]), ["a", "b"])[0])
            live.forget_before(len(rows) - 1)
    np.testing.assert_allclose(rows, offline.sample(np.arange(len(rows)), ["a", "b"]), atol=1e-9)


def test_a_step_waits_for_every_stream_but_a_silent_one():
    sampler = Sampler(10)
    sampler.push_one(0.1, {"mark": 0.0}, angles=False)
    sampler.push_one(0.3, {"joint": 0.0}, angles=True)
    assert (sampler.last_complete_step(), sampler.heard) == (1, {"mark", "joint"})
    sampler.push_one(0.6, {"joint": 0.0}, angles=True)
    assert (sampler.last_complete_step(), sampler.heard) == (6, {"joint"})
