import cv2
import numpy as np

from corrfd.sources import open_source


def face(demo, index, identity):
    box = demo.boxes(index)[identity]
    return cv2.resize(
        cv2.getRectSubPix(demo.read(index).image, (round(box.w), round(box.h)), box.centre),
        (16, 20),
        interpolation=cv2.INTER_AREA,
    ).ravel()


def test_the_known_boxes_stay_on_their_faces():
    demo = open_source("demo")
    for identity, other in ((1, 2), (2, 1)):
        for index in (40, 90, 180, 330):
            seen = face(demo, index, identity)
            assert (
                np.corrcoef(seen, face(demo, 0, identity))[0, 1]
                > 0.6
                > np.corrcoef(seen, face(demo, 0, other))[0, 1]
            )


def test_one_face_is_hidden_once_for_less_than_two_seconds():
    demo = open_source("demo")
    hidden = [index for index in range(demo.frame_count) if list(demo.boxes(index)) != [1, 2]]
    assert hidden == list(range(hidden[0], hidden[-1] + 1))
    assert 0.5 < len(hidden) / demo.fps < 2
    assert list(demo.boxes(hidden[0])) == [1]


def test_reading_and_iterating_agree():
    with open_source("demo") as demo:
        frames = list(demo.frames(357))
        assert [(frame.index, frame.time) for frame in frames] == [(n, n / 30) for n in (357, 358, 359)]
        assert np.array_equal(frames[1].image, demo.read(358).image)
