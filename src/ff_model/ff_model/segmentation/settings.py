"""The constants that shape the default segmenter.

The *time scale* is for how long the motion keeps its direction. The *still speed* is that below
which nothing counts as moving.
"""

from typing import NamedTuple


class SegmentationSettings(NamedTuple):
    """One set serves every model."""

    smoothing_seconds: float = 0.03
    """Takes noise out of the velocity, and is too short to blur a turn."""

    still_speed_share: float = 0.15
    """The still speed, as a share of the typical one."""

    saturation: float = 1.7
    """The slope of the heading's tanh, which lets a slow channel count beside a quick one."""

    trusted_power: float = 4.0
    """A channel's velocity is ignored if its power is less than this many times its noise's."""

    burst_seconds: float = 0.1
    """An ignored channel is smoothed for this long, to find the moments at which it does move."""

    burst_power: float = 25.0
    """At such a moment its power is this many times its noise's."""

    burst_lasting_seconds: float = 0.3
    """Such a moment must last this long, since a spike or the onset of a force is no motion."""

    speed_cap: float = 4.0
    """Times the typical speed: a jump, as where recordings were joined, counts for no more."""

    faded_correlation: float = 0.3
    """The time scale is the lag at which the velocity's autocorrelation falls to this."""

    repeated_steps: int = 3
    """The correlation must stay low for this many lags, since a slow sensor repeats its values."""

    noise_margin: float = 2.5
    """Speeds under this many times the noise's are left out of the typical speed."""

    least_speed_share: float = 0.02
    """So are speeds under this share of the highest, which are pauses."""

    drift_seconds: float = 80.0
    """Places are relative to their mean over this time, since the work may drift."""

    longest_seconds: float = 15.0
    """The longest segment that is searched for, which keeps the search linear in time."""

    cut_activity_weight: float = 2.5
    """In cutting, how much it counts which channels move, against which way they move."""

    cut_place_weight: float = 1.0
    """In cutting, how much it counts where the channels are."""

    penalty_time_scales: float = 3.0
    """A cut at full speed must explain as much variance as this many time scales hold."""

    penalty_seconds: float = 0.5
    """This time is added to that, so that quick motion is not cut too finely."""

    brevity_penalty: float = 0.7
    """The weight of the extra penalty on segments shorter than about a time scale."""

    swing_seconds: float = 1.5
    """A segment shorter than this pays extra if it starts in motion, so a rhythm stays whole."""

    turn_time_scales: float = 0.25
    """A reversal within this time makes a cut as cheap as a stop does."""

    pause_speed: float = 0.7
    """In still speeds: a cut in anything slower is moved on to the next motion."""

    onset_share: float = 0.5
    """It is then moved back while each step is slower than this share of the next."""

    activity_weight: float = 1.2
    """In a segment's descriptor: how much it counts which channels move, against the heading."""

    place_weight: float = 0.9
    """Likewise, where the channels are."""

    sweep_weight: float = 2.0
    """Likewise, how widely they move."""

    goal_weight: float = 0.8
    """Likewise, where the moved channels end."""

    moved_share: float = 0.15
    """A channel is moved in a segment if it has this share of the sweep."""

    same_goal: float = 0.1
    """Clusters that end within this share of their length of each other are one primitive."""

    main_share: float = 0.5
    """They stay apart if a channel with this share of one's sweep is still in the other."""

    still_share: float = 0.05
    """A channel with less than this share of the sweep is still."""

    slight_variance: float = 0.5
    """Differences below this share of all the variance are slight, however exactly they repeat."""

    fork_score: float = 0.47
    """Two branches of the tree are different primitives if their score is above this."""

    evidence_power: float = 0.35
    """The score grows with this power of the number of segments, which are its evidence."""

    ample_uses: int = 20
    """It stops growing at this number, so that a long recording is not divided more finely."""

    most_segments: int = 2000
    """More segments than this are sampled, since the tree takes quadratic time."""

    long_idle_seconds: float = 4.0
    """A longer stillness is no part of the motion, and is shortened."""

    idle_kept_seconds: float = 0.5
    """This much is kept at each of its ends, so that the motion still comes to rest."""

    idle_wander: float = 5.0
    """In steps at the still speed: a stretch that goes further is a slow creep, and is kept."""

    penalty_retries: tuple[float, ...] = (1.5, 2.5, 4.0, 8.0)
    """Factors on the penalty, tried in turn if a take has one cut more or less than the others."""

    in_motion: float = 0.8
    """Two uses of a primitive in a row are one if the weight of the steps between is above this."""


SEGMENTATION = SegmentationSettings()
