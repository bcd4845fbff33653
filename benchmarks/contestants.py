"""Runs one detector or tracker over prepared frames, in whichever environment has it.

    python contestants.py NAME JOB.npz RESULT.json [FOLDER OF THE PEERS' WEIGHTS]

A job holds BGR frames in order and, for a tracker, the first `box`. Only NumPy and cv2 are assumed. Before
each turn of a few frames it prints a line and waits for one, so that all contestants meet the same load on
the machine.
"""

import json
import sys
import time

import cv2
import numpy as np

TURN = 25


def corrfd_detector(model="faces", **options):
    import corrfd

    detector = corrfd.Detector(model, **options)
    # It is timed at its default threshold, and scored on everything that it finds.
    return detector.detect, lambda image, _: [
        [*f.box, f.score] for f in detector.search(image, threshold=0).faces
    ]


def corrfd_face_tracker():
    import corrfd

    return corrfd.FaceTracker().update, lambda _, tracks: [[*track.box, track.score] for track in tracks]


def blazeface(full_range):
    import mediapipe

    detector = mediapipe.solutions.face_detection.FaceDetection(0.2, int(full_range))

    def read(image, result):
        height, width = image.shape[:2]
        found = [(d.location_data.relative_bounding_box, d.score[0]) for d in result.detections or []]
        return [[b.xmin * width, b.ymin * height, b.width * width, b.height * height, s] for b, s in found]

    return detector.process, read


def haar():
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")

    def run(image):
        return cascade.detectMultiScale2(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), 1.1, 1, minSize=(32, 32))

    return run, lambda _, result: [[*box, votes] for box, votes in zip(*result, strict=True)]


def hog():
    import dlib

    detector = dlib.get_frontal_face_detector()

    def read(_, result):
        return [[r.left(), r.top(), r.width(), r.height(), s] for r, s in zip(*result[:2], strict=True)]

    return lambda image: detector.run(image, 1, -0.5), read


def onnx_peer(kind, file, scale):
    import onnx_peers

    detect = getattr(onnx_peers, kind)(f"{sys.argv[4]}/{file}.onnx", scale)
    # Like corrfd, it is timed at its usual threshold, and scored on everything that it finds.
    return lambda image: detect(image, 0.6 if kind == "yunet" else 0.5), lambda image, _: detect(image, 0.05)


def corrfd_tracker(image, box, features):
    import corrfd

    return corrfd.Tracker(image, box, features=features).update, lambda _, state: [state.box]


def opencv_tracker(image, box, create):
    tracker = create()
    tracker.init(image, tuple(round(value) for value in box))
    return tracker.update, lambda _, result: [result[1]] if result[0] else []


def nanotrack():
    files = cv2.TrackerNano_Params()
    files.backbone, files.neckhead = (
        f"{sys.argv[4]}/nanotrack_{part}_sim.onnx" for part in ("backbone", "head")
    )
    return cv2.TrackerNano_create(files)


def dlib_tracker(image, box):
    import dlib

    tracker, (x, y, w, h) = dlib.correlation_tracker(), box
    tracker.start_track(image, dlib.drectangle(x, y, x + w, y + h))  # its AUC is 0.05 lower with 1 less

    def read(*_):
        r = tracker.get_position()
        return [[r.left(), r.top(), r.width(), r.height()]]

    return tracker.update, read


# Each gives the call to time, and a function from its frame and result to rows of x, y, w, h[, score].
CONTESTANTS = {
    "corrfd Detector": corrfd_detector,
    "corrfd, bank alone": lambda: corrfd_detector(verify=False),
    "corrfd, any roll": lambda: corrfd_detector(any_roll=True),
    "corrfd popovici": lambda: corrfd_detector("popovici"),
    "corrfd teli": lambda: corrfd_detector("teli", verify=False),
    "corrfd FaceTracker": corrfd_face_tracker,
    "BlazeFace, full range": lambda: blazeface(True),
    "BlazeFace, short range": lambda: blazeface(False),
    "OpenCV Haar": haar,
    "dlib HOG": hog,
    "YuNet-n, half size": lambda: onnx_peer("yunet", "yunet_n_dynamic", 0.5),
    "YuNet-n": lambda: onnx_peer("yunet", "yunet_n_dynamic", 1),
    "SCRFD-500M": lambda: onnx_peer("scrfd", "scrfd_500m_kps", 1),
    "SCRFD-2.5G, half size": lambda: onnx_peer("scrfd", "scrfd_2.5g_kps", 0.5),
    "SCRFD-2.5G": lambda: onnx_peer("scrfd", "scrfd_2.5g_kps", 1),
    "corrfd Tracker": lambda image, box: corrfd_tracker(image, box, "channels"),
    "corrfd grey MOSSE": lambda image, box: corrfd_tracker(image, box, "grey"),
    "OpenCV NanoTrack": lambda image, box: opencv_tracker(image, box, nanotrack),
    "OpenCV CSRT": lambda image, box: opencv_tracker(image, box, cv2.TrackerCSRT_create),
    "dlib correlation_tracker": dlib_tracker,
}


def main(name, job_path, result_path, *_):
    cv2.setNumThreads(1)
    job = np.load(job_path)
    frames = [key for key in job.files if key != "box"]

    def frame(key):
        wants_rgb = name.startswith(("BlazeFace", "dlib"))
        return cv2.cvtColor(job[key], cv2.COLOR_BGR2RGB) if wants_rgb else job[key]

    start = (frame(frames.pop(0)), job["box"].tolist()) if "box" in job.files else ()
    warm, _ = CONTESTANTS[name](*start)
    for key in frames[:5]:  # compiling and planning are not timed
        warm(frame(key))
    run, read = CONTESTANTS[name](*start)
    seconds, found = [], []
    for n, key in enumerate(frames):
        if n % TURN == 0:
            input("ready\n")
        image = frame(key)
        started = time.perf_counter()
        result = run(image)
        seconds.append(time.perf_counter() - started)
        found.append([[float(value) for value in row] for row in read(image, result)])
    with open(result_path, "w") as file:
        json.dump({"seconds": seconds, "found": found}, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
