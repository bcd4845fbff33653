"""Training for a camera from end to end, on a small cut of the demo."""

import json
import shutil
import sys
from dataclasses import replace
from subprocess import run

import cv2
import numpy as np
import pytest

import corrfd
from corrfd.detection.model import load_model, model_path, save_model
from corrfd.errors import InputError, OutputError
from corrfd.settings import Settings
from corrfd.sources import Source
from corrfd.training.camera import train, train_for_camera
from corrfd.training.camera.labelled import coco_frames, on_faces
from media import write_video

SETTINGS = Settings(min_face=30)
FRAMES = range(0, 120, 3)


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def shots():
    """Each frame, and its boxes by identity."""
    with corrfd.open_source("demo") as demo:
        return [
            (
                cv2.resize(demo.read(n).image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
                {person: np.array(box) / 2 for person, box in demo.boxes(n).items()},
            )
            for n in FRAMES
        ]


@pytest.fixture(scope="module")
def video(shots, tmp_path_factory):
    path = tmp_path_factory.mktemp("camera") / "video.mp4"
    write_video(path, [image for image, _ in shots], options={"crf": "14", "preset": "veryfast"})
    return path


def write_mot(path, shots, people=(1, 2), later=0):
    rows = [
        (n + 1 + later, person, *(boxes[person] + np.array([1, 1, 0, 0])), 1)
        for n, (_, boxes) in enumerate(shots)
        for person in people
    ]
    np.savetxt(path, rows, "%g", ",")
    return path


def write_coco(folder, shots, change=lambda box: box):
    images, annotations = [], []
    for n, (image, boxes) in enumerate(shots):
        cv2.imwrite(str(folder / f"{n}.bmp"), image)
        images.append({"id": n, "file_name": f"{n}.bmp", "width": image.shape[1], "height": image.shape[0]})
        annotations += [{"image_id": n, "bbox": list(change(box))} for box in boxes.values()]
    (folder / "labels.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    return folder


def same_model(first, second):
    (header, arrays), (other_header, other_arrays) = load_model(first).pack(), load_model(second).pack()
    return header == other_header and all(np.array_equal(arrays[k], other_arrays[k]) for k in arrays)


@pytest.mark.parametrize("way", ["coco", "mot", "unlabelled"])
def test_each_way_gives_a_cleaner_bank_that_finds_the_faces(way, shots, video, tmp_path):
    source = write_coco(tmp_path, shots) if way == "coco" else video
    labels = write_mot(tmp_path / "gt.txt", shots) if way == "mot" else None
    result = train_for_camera(source, tmp_path / "m.npz", SETTINGS, labels=labels)

    assert result.after.errors <= result.before.errors
    assert result.improved == (
        result.after.bank_errors < result.before.bank_errors or result.after.errors < result.before.errors
    )
    assert result.learned_from.frames + result.measured_on.frames == len(shots)
    assert ("confident tracks" in str(result)) == (way == "unlabelled")
    assert "same people" in str(result)
    detector = corrfd.Detector(tmp_path / "m.npz", min_face=30)
    assert same_model(tmp_path / "m.npz", "faces") != result.improved
    # Later, elsewhere and twice as large as anything that it was trained on.
    with corrfd.open_source("demo") as demo:
        found = [face.box for face in detector.detect(demo.read(200).image)]
        assert (corrfd.boxes.iou(list(demo.boxes(200).values()), found).max(axis=1) > 0.5).all()


def test_it_mends_a_bank_that_misses_this_cameras_faces(shots, tmp_path):
    general = load_model("faces")
    heights = [
        max(peak.value for peak in corrfd.Detector(general, 30).trace(image).peaks) for image, _ in shots
    ]
    offsets = general.bank.offsets - np.median(heights) + general.bank.threshold
    save_model(replace(general, bank=replace(general.bank, offsets=offsets)), tmp_path / "shy.npz")
    result = train_for_camera(
        write_coco(tmp_path, shots), tmp_path / "m.npz", Settings(tmp_path / "shy.npz", 30)
    )
    assert result.improved
    assert result.after.errors < result.before.errors / 2
    assert f"errors fell from {result.before.errors} to {result.after.errors}" in str(result)


def test_a_worse_model_is_never_handed_over(video, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "adapt", lambda model, *_: replace(model, calibration=(1.0, -100.0)))
    result = train_for_camera(video, tmp_path / "m.npz", SETTINGS)
    assert not result.improved
    assert result.after.misses > result.before.misses
    assert str(result).startswith("No gain.")
    assert same_model(tmp_path / "m.npz", "faces")


def test_cancelling_leaves_the_old_file(video, tmp_path):
    def cancel(description, done, total):
        assert 0 <= done < total
        if description == "measuring":
            raise KeyboardInterrupt

    (output := tmp_path / "m.npz").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        train_for_camera(video, output, SETTINGS, progress=cancel, overwrite=True)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_boxes_around_the_head_are_redrawn(shots, tmp_path):
    def head(box):
        x, y, w, h = box
        return x - 0.25 * w, y - 0.4 * h, 1.5 * w, 1.5 * h

    samples = coco_frames(write_coco(tmp_path, shots, head), 30, quiet)
    samples, redrawn = on_faces(samples, corrfd.Detector(min_face=30), "labels", quiet)
    assert redrawn
    assert (corrfd.boxes.iou(samples[0].boxes, list(shots[0][1].values())).diagonal() > 0.65).all()


def refusal(source, tmp_path, settings=SETTINGS, **options):
    with pytest.raises(InputError) as caught:
        train_for_camera(source, tmp_path / "m.npz", settings, **options)
    assert not (tmp_path / "m.npz").exists()
    return str(caught.value)


def test_missing_images_are_named(shots, tmp_path):
    (write_coco(tmp_path, shots) / "7.bmp").unlink()
    assert "missing: " + str(tmp_path / "7.bmp") in refusal(tmp_path, tmp_path)


def test_a_resized_image_is_named(shots, tmp_path):
    cv2.imwrite(str(write_coco(tmp_path, shots) / "3.bmp"), shots[3][0][::2, ::2])
    assert "3.bmp is 240×135, but its labels are for 480×270" in refusal(tmp_path, tmp_path)


@pytest.mark.parametrize("count", [0, 4])
def test_too_few_labels_are_counted(count, shots, tmp_path):
    message = refusal(write_coco(tmp_path, shots[:count]), tmp_path)
    assert f"labels {2 * count} faces, and training needs at least 30" in message


def test_labels_that_are_too_small_point_at_min_face(shots, video, tmp_path):
    message = refusal(video, tmp_path, Settings(min_face=200), labels=write_mot(tmp_path / "gt.txt", shots))
    assert "0 faces (80 more are under 200 px high: lower min_face)" in message


def test_labels_of_something_else_are_refused(shots, video, tmp_path):
    assert "do not lie on faces" in refusal(write_coco(tmp_path, shots, lambda _: (5, 200, 40, 50)), tmp_path)
    labels = write_mot(tmp_path / "gt.txt", shots, later=100)
    assert "labels frame 140, but" in refusal(video, tmp_path, labels=labels)
    assert "holds its own labels" in refusal(tmp_path / "labels.json", tmp_path, labels=labels)


def test_a_video_without_faces_is_refused(shots, tmp_path):
    write_video(tmp_path / "empty.mp4", [np.full_like(shots[0][0], 90)] * 10)
    assert "give 0 faces" in refusal(tmp_path / "empty.mp4", tmp_path)


def test_a_live_source_is_refused(tmp_path, monkeypatch):
    class Live(Source):
        live = True

        def __iter__(self):
            raise AssertionError("a live source was read")

    monkeypatch.setattr(train, "open_source", lambda spec: Live("camera 0"))
    assert "camera 0 is live: record" in refusal("0", tmp_path)


@pytest.mark.parametrize("model", ["teli", "popovici"])
def test_other_kinds_of_model_are_refused(model, video, tmp_path):
    assert "start from 'faces'" in refusal(video, tmp_path, Settings(model))


def test_no_input_is_overwritten(video, tmp_path):
    model = shutil.copy(model_path("faces"), tmp_path)
    with pytest.raises(OutputError, match="exists already"):
        train_for_camera(video, model, SETTINGS)
    for output in (video, model):
        with pytest.raises(OutputError, match="is the input"):
            train_for_camera(video, output, Settings(model), overwrite=True)


def test_the_command_needs_no_pytorch(video, tmp_path):
    code = "import sys; sys.modules['torch'] = None; from corrfd.cli import main; main()"
    done = run(
        [sys.executable, "-c", code, "train", video, "-o", tmp_path / "m.npz"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Before" in done.stdout
    assert load_model(tmp_path / "m.npz").kind == "cascade"
