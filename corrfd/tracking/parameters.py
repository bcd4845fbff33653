"""Every tuned number of tracking, grouped by the step that uses it. This module loads neither Numba nor FFTW.

Unless a parameter says otherwise, a time is in seconds, a distance is in sizes of the target, and a peak is
relative: a share of the mean peak that the target has given so far. The inner peak is the response of only
the part of a filter that lies well inside the target. PSR is the peak-to-sidelobe ratio.
"""

from typing import NamedTuple

from corrfd.settings import Settings
from corrfd.tracking.results import Origin


class FilterParameters(NamedTuple):
    """The geometry and the training of one kind of filter. Lengths are in cells of its features."""

    cells: int
    """The side of the square search window."""
    target: float
    """The side of a square of the target's area."""
    support: float | None
    """The same for the part of the filter that may be non-zero. None leaves it unbounded."""
    edge: float
    """The width over which that part fades out."""
    colour: bool
    """True if two channels of chroma follow the others."""
    taper: float
    """The share of the window that a cosine fades out."""
    sigma: float
    """The standard deviation of the Gaussian peak that the filter is trained to give."""
    regulariser: float
    """What is added to the energy spectrum before dividing by it, as a share of its mean."""
    norm: float
    """The filter's norm, chosen so that the picture that it has learned peaks at about 1."""
    min_psr: float
    """The PSR below which a peak is no evidence of the target."""


FILTERS = {
    "channels": FilterParameters(
        cells=32,
        target=9.0,
        support=13.0,
        edge=1.0,
        colour=False,
        taper=0.2,
        sigma=0.82,
        regulariser=0.5,
        norm=0.0043,
        min_psr=4,
    ),
    # What features="channels" means for a drawn target. No detector corrects it, so it learns no background.
    "colour": FilterParameters(
        cells=32,
        target=9.0,
        support=10.35,
        edge=2.0,
        colour=True,
        taper=0.2,
        sigma=0.9,
        regulariser=0.25,
        norm=0.0043,
        min_psr=2.5,
    ),
    # Bolme, Beveridge, Draper and Lui, "Visual object tracking using adaptive correlation filters", 2010.
    "grey": FilterParameters(
        cells=64,
        target=32,
        support=None,
        edge=1.0,
        colour=False,
        taper=1.0,
        sigma=2.0,
        regulariser=0.01,
        norm=0.0015,
        min_psr=7,
    ),
}

LEARNING_RATES = {"channels": {"detected": 0.05, "drawn": 0.02}, "grey": {"detected": 0.25, "drawn": 0.125}}
"""The default weight of the newest frame. Detections keep a face from drifting, so it learns faster."""


def default_learning_rate(features: str, origin: Origin) -> float:
    """Return the learning rate that a track of this origin uses when `learning_rate` is None."""
    return LEARNING_RATES[features][origin]


def learning_rate_for(settings: Settings, origin: Origin) -> float:
    """Return the learning rate that a track of this origin uses under these settings."""
    rate = settings.learning_rate
    return default_learning_rate(settings.features, origin) if rate is None else rate


class MeanPeak:
    """The running mean of a target's peak. These peaks are absolute."""

    first_share = 0.6
    """Later frames are expected to reach this share of the peak of the one frame that a new filter knows."""
    floor = 0.2
    """No target is expected to peak lower than this, because clutter reaches it."""
    face_rate = 0.1
    """The weight of the newest peak of a face."""
    drawn_rate = 0.03
    """The same for a drawn target. It is low, so that something that creeps over the target is noticed."""


class Timing:
    """How the times of frames are read."""

    frame_interval = 1 / 30
    """The time that is taken to pass when a frame has no time, or its time does not advance."""
    slow_interval = 0.15
    """With frames further apart than this, a face is judged on one frame."""
    longest_step = 2.5
    """A longer step between two frames is a gap or a time-lapse."""
    gap_ratio = 3.0
    """A long step is a gap, and not a time-lapse, if it is over this many times the step before it."""


class Colours:
    """How a drawn target's colours are used."""

    chroma_weight = 0.7
    """The weight of the filter's two channels of chroma, against 1 for each direction of the gradient."""
    full_score = 0.9
    """The share of the usual colour score that counts in full. At 1, colour would tug at a still target."""
    power = 0.7
    """A surface is multiplied by the share of that score that each cell reaches, to this power."""
    surroundings = 2.2
    """The size of the rectangle whose colours are compared with the target's."""
    rate = 2.0
    """How many times as fast as the filter the histograms learn."""


class Sizing:
    """How a drawn target's size and proportions are measured."""

    scales, scale_step = 9, 1.05
    """The number of sizes that are tried, and the ratio between two of them."""
    aspects, aspect_step = 7, 1.08
    """The same for proportions."""
    context = 1.05
    """The size of the part of the picture that is compared."""
    regulariser = 0.1
    """As in `FilterParameters`."""
    anchor = 0.15
    """The weight that the first frame keeps for ever. It stops small errors of size from adding up."""
    scale_gain, aspect_gain = 1.3, 0.8
    """The share of a measured change that is taken up at a full peak. The filters measure too little."""
    trust_power = 1.5
    """A lower peak scales both gains down, by this power of itself."""
    aspect_return = 0.005
    """The share of the way back to the drawn proportions that the box goes in each frame."""
    min_side = 10.0
    """The filter takes in the surroundings of a side that is shorter than this many pixels."""
    max_stretch = 4.0
    """It does the same for a side that would be stretched this many times more than the other."""
    max_aspect = 5.0
    """Cells are square up to this ratio of the box's sides. A thinner box is stretched to it."""


class Following:
    """How a drawn target is followed and lost."""

    momentum = 0.35
    """The share of its last step that the target is expected to move again."""
    spread = 1.0
    """The standard deviation of its position around the expected one."""
    weak_peak = 0.58
    """Below this peak, the box is in doubt, and four more windows are searched."""
    rival_margin = 1.2
    """How many times better a peak in one of them must be."""
    lost_peak, found_peak = 0.22, 0.3
    """The peak below which the target is lost, and the one that finds it again soon after."""
    found_psr = 1.6
    """The multiple of the filter's `min_psr` that it takes to leap to a peak in another window."""
    min_inner_peak = 0.12
    """A suddenly weak peak with a lower inner peak comes from the surroundings, so the target is lost."""
    long_gone = 30
    """The number of frames over which that rises to `Memory.found_peak`, as chance matches add up."""
    min_inside = 0.4
    """A target that is leaving the frame is lost when less than this share of it is inside."""
    edge_inside = 0.9
    """With less than this share inside, a target is at the edge, and is taken to have left if it is lost."""


class Memory:
    """How an older, trusted copy of a drawn target's appearance is used. Familiarity is that copy's peak."""

    interval, renew_familiarity = 20, 0.7
    """The copy is renewed after every so many frames, but only if the target is still this familiar."""
    unbroken_peak = 0.7
    """Until a peak falls below this, the target is familiar however it changes: nothing has replaced it."""
    doubt_familiarity = 0.6
    """Below this, the box is in doubt, and the copy searches the frame."""
    lost_familiarity, rate = 0.22, 0.1
    """Below this, in one frame and in a running mean with this rate, the target is lost."""
    faint = 0.35
    """The target is also lost if both its peak and its familiarity are below this."""
    found_peak = 0.85
    """The peak with which the copy finds the target anywhere in the frame."""
    late_peak, late_frames = 0.95, 90
    """What that takes if the target was last seen at the edge of the frame, or this many frames ago."""
    lookalike_peak = 0.58
    """The absolute peak that it then takes too. Another thing of the same kind seldom reaches it."""


class Confirmation:
    """How detections add up to a new track. See `faces.tentative.detection_evidence`."""

    weak_score = 0.4
    """Detections count from this share of the threshold."""
    min_iou = 0.15
    """The overlap at which detections in successive frames are taken for one face."""
    evidence = 1.2
    """What begins a track: two frames of a good face, or three of one at the threshold."""
    min_height = 0.9
    """The share of `min_face` from which a detection begins a track. Its height is uncertain by the rest."""
    sure_score = 0.8
    """A score this share of the way from the threshold to 1 begins a track at once."""
    lying_down = 1.15
    """Few faces come into view lying down, so a box this much wider than high needs a sure score."""
    decay = 0.82
    """The share of the evidence that lasts to the next frame."""


class Pairing:
    """How the faces that were in sight are paired with this frame's detections."""

    spread = 0.8
    """The standard deviation of a face's position around the predicted one."""
    min_iou = 0.1
    """The overlap below which a pair is not considered."""
    score_weight = 0.3
    """The weight of the detection's score in the cost. Overlap and the filter's response each weigh 1."""
    max_cost = 1.35
    """The cost from which a track and a detection stay single."""


class Recognition:
    """How it is decided who a face is. Evidence is in natural logarithms of the odds."""

    neutral_likeness, likeness_weight = 0.57, 17.0
    """On a scale from the video's strangers (0) to 1: what is no evidence, and the evidence of each unit."""
    usual_resemblance, few_people = 0.15, 2
    """The usual likeness of strangers, and the number of people whose likeness to a face counts as much."""
    moment = 1.0
    """After this long out of sight, a person has lost half of their lead over everybody else who is known."""
    gallery_size = 8
    """The most looks that are kept of one person."""
    max_absent = 500
    """The most people who are remembered. Beyond it, those who left first are forgotten."""
    same_position, max_position = 3.0, 0.5
    """The evidence of a face of the same size in the same position, and the limit that is then put on it."""
    wander, wander_rate = 0.5, 1.0
    """How far a face may have gone: at once, and further for each second out of sight."""
    growth, growth_rate = 0.2, 0.4
    """The same for the logarithm of its size."""
    elsewhere = -1.0
    """The evidence of a face in any other position, if only one person is known."""
    continuity = 9.0
    """The evidence of a filter that has followed the face without a break since its last check."""
    longest_followed = 0.2
    """It falls with the square of a longer interval between frames."""
    steady_peaks = 0.86, 0.95
    """It fades in as the ratio of a peak to the one before rises between these."""
    low_peak = 0.5
    """After an absolute peak below this, the face is in doubt whatever the ratio."""
    walking_speed = 0.5
    """Above this speed, in sizes a second, a falling peak casts doubt and no more."""
    crowded_iou, doubtful_trust = 0.1, 0.55
    """A face that is in doubt, coasts, or overlaps another this much keeps at most this share of it."""
    check_interval, doubtful_interval = 0.4, 0.09
    """The time after which a face is checked if nothing casts doubt on it, and if something does."""
    clear_height = 48.0
    """The looks of a face that is lower than this many pixels count for less."""
    partial = 0.6
    """So do those of a detection with less than this share of its track's area."""
    off_centre = 0.15
    """Such a detection is only a part of the face if it is also this many heights from the track's centre."""
    clear = 0.6
    """The clarity from which a look joins the gallery, and restores trust."""
    doubt, patience = 4.0, 0.2
    """A face that falls short of a known person by less than this evidence waits for at most this long."""
    probation, reviews = 3.0, 8
    """For this long, and in about this many checks, a new face can turn out to be somebody remembered."""


class SecondLook:
    """How a face that has rolled or shrunk is searched for in an upright crop. Sizes are in pixels."""

    min_roll, small = 0.25, 1.1
    """It is used from this roll in radians, and below this multiple of `min_face`."""
    side, face, min_face = 112, 54, 40
    """The side of the crop, the height of the face in it, and the lowest face that is searched for there."""


class Correction:
    """How a detection corrects a face's box. The gain is the share of their difference that is taken up."""

    min_peak, max_distance = 0.3, 0.35
    """With a lower peak, or a detection further from it, the detection replaces the box outright."""
    gain, score_gain = 0.1, 0.2
    """The gain of a moving face, and what a score of 1 adds to it."""
    still_share, moving_speed = 0.3, 1.5
    """A still face gets this share of the gain. It rises by 1 at this speed, in sizes a second."""
    size_boost, max_size_gain = 5.0, 0.7
    """How the gain for size rises with the logarithm of the change of area, and its limit."""
    velocity_rate = 0.4
    """The weight of the newest step in the velocity."""
    max_prediction = 0.2
    """The longest time over which motion is extrapolated."""
    position_jitter, size_jitter = 0.03, 0.07
    """The reported box all but ignores changes that are well below these."""


class Coasting:
    """How a face follows its filter alone through frames in which the detector misses it."""

    min_peak, min_psr = 0.5, 1.3
    """It is lost below this peak or inner peak, or below this multiple of the filter's `min_psr`."""
    first_allowance, max_allowance = 0.1, 1.5
    """How long a new or recovered track may coast, and the most that detections can raise that to."""
    max_iou = 0.3
    """The overlap with a detected face at which an undetected one is taken to be hidden behind it."""


class Cuts:
    """How a cut is told from the thumbnails of two frames. Differences and detail are in grey levels."""

    min_change, min_area = 3.0, 0.15
    """The least mean difference, and the least share of the frame that must have changed."""
    noise = 3
    """A part of the picture that differs by no more than this has not changed."""
    suddenness, same_tones = 2.5, 0.93
    """The difference must be this many times the last two, or else the histograms must overlap less."""
    full_contrast = 0.05
    """Detail counts up to this share of the brightness around it."""
    same_scene = 0.18
    """The correlation from which the scene is the same. Unrelated pictures give about 0.1."""
    dropout = 0.5
    """A frame with less than this share of the last one's brightness is a dropout."""
    blank, blank_dropout = 1.2, 3.0
    """The root mean square of detail below which a picture is blank. A dropout's detail is mostly noise."""
