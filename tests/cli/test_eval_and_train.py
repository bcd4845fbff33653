import json
from pathlib import Path

import cv2
import pytest


def test_eval_scores_a_coco_folder_and_draws_its_plots(corrfd, demo_labels):
    (figures,) = corrfd("eval", demo_labels, "--json", "--plots", "plots").lines
    assert figures["recall"] > 0.85
    assert sorted(path.name.rsplit("-")[-1] for path in Path("plots").iterdir()) == [
        "errors.png",
        "recall.png",
    ]
    again = corrfd("eval", demo_labels, "--plots", "plots")
    assert again.status == 1
    assert "exists already" in again.errors[0]


def test_eval_scores_a_motchallenge_file_against_another(corrfd):
    Path("gt.txt").write_text("".join(f"{frame},1,10,10,20,20,1,1,1\n" for frame in range(1, 5)))
    Path("mine.txt").write_text("".join(f"{frame},{1 + frame // 4},11,10,20,20,1\n" for frame in range(1, 5)))
    assert corrfd("eval", "gt.txt", "--tracks", "mine.txt", "--json").lines[0]["idf1"] == 0.75


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gt.txt --tracks twice.txt", "identity 1 twice in frame 1"),
        ("gt.txt --tracks gt.txt --iou 0.9", "--iou does not apply"),
        ("otb/groundtruth_rect.txt --tracks gt.txt", "--tracks does not apply"),
        ("video.mp4", "not a label file"),
    ],
)
def test_eval_refuses_what_would_give_a_misleading_figure(corrfd, arguments, cause):
    Path("otb").mkdir()
    row = "1,1,10,10,20,20,1\n"
    for name, text in {
        "gt.txt": row,
        "twice.txt": row * 2,
        "otb/groundtruth_rect.txt": "",
        "video.mp4": "",
    }.items():
        Path(name).write_text(text)
    assert cause in corrfd("eval", *arguments.split()).errors[0]


@pytest.mark.parametrize("command", [["eval"], ["train", "--design", "mosse", "-o", "mine.npz"]])
@pytest.mark.parametrize(
    ("image", "cause"), [(None, "has no labels.json"), ("gone.png", "missing: gone.png")]
)
def test_missing_labels_and_images_are_named(corrfd, command, image, cause):
    if image:
        images = [{"id": 1, "file_name": image, "width": 9, "height": 9}]
        Path("labels.json").write_text(json.dumps({"images": images, "annotations": []}))
    result = corrfd(*command, ".")
    assert (result.status, len(result.errors)) == (1, 1)
    assert cause in result.errors[0]


def test_train_lists_the_designs_and_never_replaces_its_input(corrfd, demo_labels):
    assert "faces, matched" in corrfd("train", demo_labels, "--design", "best", "-o", "mine.npz").errors[0]
    labels = demo_labels / "labels.json"
    assert (
        "is the input" in corrfd("train", labels, "--design", "mosse", "-o", labels, "--overwrite").errors[0]
    )


def test_eval_on_a_damaged_video_gives_its_figures_and_says_so(corrfd, scene):
    Path("walk/img").mkdir(parents=True)
    for number, image in enumerate(scene[:4], 1):
        cv2.imwrite(f"walk/img/{number}.png", image)
    Path("walk/gt.txt").write_text("".join(f"{frame},1,10,10,20,20,1,1,1\n" for frame in range(1, 5)))
    assert corrfd("eval", "walk").status == 0
    Path("walk/img/3.png").write_bytes(b"nonsense")
    result = corrfd("eval", "walk", "--json")
    assert (result.status, len(result.lines)) == (3, 1)
    assert "3.png" in result.errors[0]


def test_eval_follows_the_label_file_and_the_options_but_not_the_folder_name(corrfd, scene):
    def figures(folder, info, *options):
        Path(folder).mkdir(exist_ok=True)
        cv2.imwrite(f"{folder}/a.png", scene[0])
        x, y, w, h = corrfd("detect", f"{folder}/a.png").lines[0]["faces"][0]["box"]
        images = [{"id": 1, "file_name": "a.png", "width": scene[0].shape[1], "height": scene[0].shape[0]}]
        loose = [{"image_id": 1, "bbox": [x, y, w, 3 * h]}]  # an IoU of a third
        labels = {"info": info, "images": images, "annotations": loose}
        Path(folder, "labels.json").write_text(json.dumps(labels))
        (line,) = corrfd("eval", folder, "--json", *options).lines
        return line["recall_at_threshold"], line.get("false_alarms_allowed")

    assert figures("pose", {}) == figures("cmu-mit", {}) == (0, 0)
    stated = {"match_iou": 0.25, "false_alarms": 50}
    assert figures("mine", stated) == (1, 50)
    assert figures("mine", stated, "--iou", 0.5, "--false-alarms", 0) == (0, 0)
    assert figures("mine", {"all_faces_labelled": False}, "--plots", "plots") == (0, None)
    assert [path.name for path in Path("plots").iterdir()] == ["mine-errors.png"]


def test_train_makes_one_filter_from_labels_without_eyes(corrfd, scene):
    cup = [800, 372, 100, 100]
    cv2.imwrite("a.png", scene[0])
    cv2.imwrite("b.png", scene[9])
    image = {"id": 1, "file_name": "a.png", "width": 960, "height": 540}
    Path("labels.json").write_text(
        json.dumps({"images": [image], "annotations": [{"image_id": 1, "bbox": cup}]})
    )
    assert "one filter" in corrfd("train", ".", "--design", "OTF", "--alpha", 0.5, "-o", "cup.npz").errors[-1]
    (found,) = corrfd("detect", "b.png", "--model", "cup.npz").lines[0]["faces"]
    assert (found["box"], found["eyes"]) == (pytest.approx(cup, abs=12), None)
    assert "--sigma needs" in corrfd("train", ".", "--design", "5HF", "--sigma", 1, "-o", "x.npz").errors[0]
