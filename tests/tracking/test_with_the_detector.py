import json

import cv2
import numpy as np
import pytest

from corrfd import Detector, FaceTracker, open_source
from corrfd.errors import InputError
from corrfd.tracking.results import Snapshot
from stage import face_box, overlap, render

HOME = face_box(200, 170)


@pytest.fixture(scope="module")
def frames():
    """Every third frame of the demo's second crossing, where one face is hidden."""
    with open_source("demo") as demo:
        return [demo.read(index) for index in range(225, 315, 3)]


def play(tracker, frames, change=lambda image: image, **options):
    return [(tracker.update(change(frame.image), frame.time, **options), tracker.events) for frame in frames]


def test_each_portrait_of_the_demo_keeps_one_identity():
    tracker, pairs, found, wanted = FaceTracker(), set(), 0, 0
    with open_source("demo") as demo:
        for frame in map(demo.read, range(0, demo.frame_count, 2)):
            tracks, truth = tracker.update(frame.image, frame.time), demo.boxes(frame.index)
            hits = [(who, t.id) for t in tracks for who, box in truth.items() if overlap(t.box, box) > 0.4]
            pairs.update(hits)
            found, wanted = found + len(hits), wanted + len(truth)
    assert len(pairs) == 2
    assert found > 0.97 * wanted
    assert len(tracker.finish()) == 2


def test_runs_repeat_whether_traced_or_looked_at(frames):
    plain = play(FaceTracker(), frames)
    assert {event.kind for _, events in plain for event in events} == {"begin", "lost", "recovered"}
    traced = FaceTracker()
    assert play(traced, frames, lambda image: (traced.views(), image)[1], trace=True) == plain
    assert traced.search.trace.levels
    assert list(traced.views()) == [track.id for track in traced.tracks]
    assert list(traced.seconds)[-1] == "trackers"


@pytest.mark.parametrize("features", ["channels", "grey"])
def test_a_snapshot_goes_on_exactly_after_a_trip_through_json(frames, features):
    tracker = FaceTracker(features=features)
    play(tracker, frames[:1])
    tracker.follow(frames[0].image, (800, 370, 100, 100))
    snapshots, results = [], []
    for frame in frames[1:]:
        snapshots.append(tracker.snapshot())
        results += play(tracker, [frame])
    for start in 0, 13, 20:
        header, arrays = snapshots[start]
        other = FaceTracker(features=features)
        other.restore(Snapshot(json.loads(json.dumps(header)), {k: a.copy() for k, a in arrays.items()}))
        assert play(other, frames[1 + start :]) == results[start:]
    assert snapshots[-1].nbytes < 400_000  # the drawn target has two appearances, of about 130 kB each


def test_a_still_face_has_a_still_box():
    tracker = FaceTracker()
    boxes = np.array([tracker.update(render(("collins", HOME), seed=n))[0].box for n in range(60)])
    assert boxes[10:].std(axis=0).max() < 0.01 * boxes[:, 2].mean()


@pytest.mark.parametrize(("degrees", "shrinkage"), [(360, 1), (0, 0.22)], ids=["rolling over", "shrinking"])
def test_a_track_follows_a_face_that_the_detector_cannot_find(degrees, shrinkage):
    tracker, image = FaceTracker(), render(("collins", HOME))
    for share in [*np.linspace(0, 1, 90), *[1] * 60]:
        scale = shrinkage**share
        matrix = cv2.getRotationMatrix2D(HOME.centre, degrees * share, scale)
        (track,) = tracker.update(cv2.warpAffine(image, matrix, image.shape[::-1], borderValue=128))
        assert track.id == 1
        assert overlap(track.box, face_box(*HOME.centre, HOME.h * scale)) > 0.4


def test_a_region_limits_the_search():
    image = render(("collins", HOME), ("hopper", face_box(380, 200)))
    tracker = FaceTracker(region=(300, 100, 170, 200))
    (track,) = tracker.update(image, trace=True)
    assert overlap(track.box, face_box(380, 200)) > 0.5
    assert tracker.search.trace.levels[0].surfaces.size < Detector().trace(image).levels[0].surfaces.size / 3
    with pytest.raises(InputError, match="outside"):
        tracker.update(image[:90])
    assert [track.id for track in tracker.update(image)] == [1]


@pytest.mark.parametrize(
    "settings",
    [{"verify": False}, {"threshold": 0}, {"threshold": 1}, {"model": "teli"}, {"model": "popovici"}],
)
def test_any_detector_gives_sane_tracks(settings):
    tracker = FaceTracker(**settings)
    faces = Detector.from_settings(tracker.settings).detect(render(("collins", HOME)))
    scores = {track.score for track in tracker.update(render(("collins", HOME)))}
    assert {face.score for face in faces if face.box.h >= 40} <= scores <= {face.score for face in faces}
    for n in range(4):
        tracks = tracker.update(render(("collins", HOME.shifted(n, 0))))
        assert len({track.id for track in tracks}) == len(tracks)
        assert all(min(track.box[2:]) > 0 and np.isfinite([*track.box, track.psr]).all() for track in tracks)


@pytest.mark.parametrize(
    "settings", [{"min_face": 20}, {"threshold": 1}, {"verify": False}, {"region": (0, 0, 260, 300)}]
)
def test_a_given_detector_keeps_its_settings(settings):
    image = render(("collins", HOME), ("hopper", face_box(380, 200, 26)))
    given, made = FaceTracker(detector=Detector(**settings)), FaceTracker(**settings)
    assert given.settings == made.settings
    assert given.update(image) == made.update(image)
    assert "min_face" not in settings or len(given.tracks) == 2


def test_settings_that_contradict_a_given_detector_are_refused():
    with pytest.raises(InputError, match="min_face is 40, but the given detector's is 20"):
        FaceTracker(detector=Detector(min_face=20), min_face=40)


@pytest.mark.parametrize("before", [[315, 316, 317, 318, 319], [319]])
def test_two_men_at_the_door_ten_minutes_apart_share_no_identity(data, before):
    tracker = FaceTracker()
    with open_source(data / "video/door/video.mp4") as door:
        first, second = (
            {track.id for n in frames for track in tracker.update(door.read(n).image, n / 30 + delay)}
            for frames, delay in ((before, 0), (range(417, 422), 600))
        )
    assert first
    assert second
    assert not first & second
