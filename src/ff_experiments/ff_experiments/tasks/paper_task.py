"""The task of Tani's Figure 4, and a scripted teacher who guides it with a person's variation."""

from dataclasses import dataclass

import numpy as np

from ff_description.scene import Scene
from ff_model.arrays import Floats

SEQUENCES = {
    "seq1": "AO PO IC TO HO",
    "seq2": "AO PO IC TO IC TO HO",
    "seq3": "AO HO AO HO AO HO",
    "seq4": "AO PO HO",
    "seq5": "CE C CE HO",
    "seq6": "CE C CE C HO",
    "seq7": "CE HO CE HO",
}
# The two behaviours of the paper's section 3.2: the object in the centre, and on the left.
RIVALS = {"approach": "AO HO", "curve": "CE C HO"}
LEFT = (0.24, 0.10)

_SAMPLE_SECONDS = 0.02
_PATH_ERROR = 0.004
_AIM_ERROR = 0.0015
_TIMING_ERROR = 0.08
_PAUSE_SECONDS = (0.1, 0.3)


@dataclass(frozen=True)
class _Stroke:
    """A move to `end` that bows out by `bow` in its middle."""

    end: tuple[float, float]
    seconds: float
    bow: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class ScriptedPath:
    """Where the object starts, and the hand's path: `points` is (len(times), 2).

    `labels` has each stroke's start, end and name. It is for scoring only.
    """

    object_start: tuple[float, float]
    times: Floats
    points: Floats
    labels: list[tuple[float, float, str]]


def _strokes(scene: Scene, place: tuple[float, float]) -> dict[str, _Stroke]:
    x, y = place
    pushed = LEFT[1] - scene.thing().start[1]
    touching = scene.thing().radius + 0.003
    return {
        "AO": _Stroke((x, y - touching - 0.008), 1.8),
        "PO": _Stroke((x, y + pushed - touching), 1.8),
        "IC": _Stroke((0.195, -0.02), 2.4, bow=(-0.035, 0.01)),
        "TO": _Stroke((LEFT[0], LEFT[1] - touching - 0.003), 1.6, bow=(0.015, -0.008)),
        "HO": _Stroke(scene.home, 2.2),
        "CE": _Stroke((x, y), 1.9),
        "C": _Stroke((0.265, -0.10), 2.6, bow=(0.035, 0.02)),
    }


def plan_lesson(
    sequence: str,
    scene: Scene,
    rng: np.random.Generator,
    place: tuple[float, float] | None = None,
) -> ScriptedPath:
    """The path of one take, from home, with a person's small errors of aim and timing.

    `sequence` names the paper's strokes, as in "AO PO HO". `place` is the object's x and y in
    metres, by default the scene's.
    """
    place = place or scene.thing().start
    names, strokes = sequence.split(), _strokes(scene, place)
    points, labels = [np.array(scene.home)], []
    for name in names:
        stroke, start, began = strokes[name], points[-1], (len(points) - 1) * _SAMPLE_SECONDS
        duration = stroke.seconds * np.exp(rng.normal(0, _TIMING_ERROR))
        t = np.linspace(0, 1, round(duration / _SAMPLE_SECONDS) + 1)[1:, None]
        along = t**3 * (10 - 15 * t + 6 * t**2)  # the least jerk, as a hand moves
        end = stroke.end + rng.normal(0, _AIM_ERROR, 2)
        bow = stroke.bow + rng.normal(0, _PATH_ERROR, 2)
        points.extend(start + along * (end - start) + np.sin(np.pi * along) * bow)
        points.extend([end] * round(rng.uniform(*_PAUSE_SECONDS) / _SAMPLE_SECONDS))
        labels.append((began, (len(points) - 1) * _SAMPLE_SECONDS, name))
    # Going to the centre would shove an object that lay there.
    object_start = LEFT if "CE" in names else place
    return ScriptedPath(
        object_start, np.arange(len(points)) * _SAMPLE_SECONDS, np.array(points), labels
    )


def sloppy(lesson: ScriptedPath, rng: np.random.Generator) -> ScriptedPath:
    """The same path as a careless person guides it: uneven pace, pauses, retreats, idle ends."""
    paces = np.exp(np.interp(lesson.times, *_wander(lesson.times[-1], 1.0, 0.35, rng)))
    waits = np.append(0, np.diff(lesson.times) * paces[1:])
    clock, times = lesson.times.tolist(), (rng.uniform(0.2, 2.5) + np.cumsum(waits)).tolist()
    for start, end, _ in reversed(lesson.labels):
        # It stops in mid-stroke, and may draw back a little before it goes on.
        at = int(
            rng.uniform(start + 0.25 * (end - start), end - 0.35 * (end - start)) / _SAMPLE_SECONDS
        )
        pause, back = rng.uniform(0.3, 1.5), rng.choice([0, rng.uniform(0.05, 0.2)])
        if rng.random() < 0.7:
            times[at:] = [times[at], times[at] + pause / 2, *(np.array(times[at:]) + pause)]
            clock[at:] = [clock[at], clock[at] - back, *clock[at:]]
    even = np.arange(0, times[-1] + rng.uniform(0.3, 2.5), _SAMPLE_SECONDS)
    along = np.interp(even, times, clock)
    points = np.transpose(
        [
            np.interp(along, lesson.times, axis)
            + np.interp(even, *_wander(even[-1], 0.6, 0.002, rng))
            for axis in lesson.points.T
        ]
    )
    return ScriptedPath(lesson.object_start, even, points, [])


def _wander(
    seconds: float, every: float, size: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    times = np.arange(0, seconds + every, every)
    return times, rng.normal(0, size, len(times))
