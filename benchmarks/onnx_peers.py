"""YuNet and SCRFD under ONNX Runtime on one thread, with the resizing and decoding that their users need.

Each function returns a detector, which maps a BGR image to rows of x, y, w, h and score.
"""

from functools import cache

import cv2
import numpy as np
import onnx
import onnxruntime

STRIDES = 8, 16, 32
OVERLAP = 0.4


def _session(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def _padded(image, scale):
    """The image at a scale, padded to a multiple of the coarsest stride."""
    if scale != 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
    rows, columns = image.shape[:2]
    return cv2.copyMakeBorder(image, 0, -rows % 32, 0, -columns % 32, cv2.BORDER_CONSTANT)


@cache
def _anchors(rows, columns, per_cell):
    """The column, row and stride of every anchor, in the order of a net's outputs."""
    grids = [(np.mgrid[: rows // s, : columns // s].reshape(2, -1)[::-1].T, s) for s in STRIDES]
    table = np.concatenate([np.column_stack([grid, np.full(len(grid), s)]) for grid, s in grids])
    return np.repeat(table, per_cell, axis=0).astype(np.float32)


def _best(boxes, scores, scale):
    kept = np.array(cv2.dnn.NMSBoxes(boxes, scores, 0, OVERLAP), int)
    return np.column_stack([boxes[kept] / scale, scores[kept]])


def yunet(path, scale):
    session = _session(onnx.load(path))
    names = [f"{kind}_{stride}" for kind in ("cls", "obj", "bbox") for stride in STRIDES]

    def detect(image, threshold):
        image = _padded(image, scale)
        outputs = session.run(names, {"input": image.transpose(2, 0, 1)[None].astype(np.float32, order="C")})
        classes, objects, offsets = (np.concatenate(outputs[n : n + 3], axis=1)[0] for n in (0, 3, 6))
        scores = np.sqrt((classes * objects)[:, 0].clip(0, 1))
        found = scores >= threshold
        anchors, offsets = _anchors(*image.shape[:2], 1)[found], offsets[found]
        centres, sides = (
            (anchors[:, :2] + offsets[:, :2]) * anchors[:, 2:],
            np.exp(offsets[:, 2:]) * anchors[:, 2:],
        )
        return _best(np.hstack([centres - sides / 2, sides]), scores[found], scale)

    return detect


def scrfd(path, scale):
    model = onnx.load(path)
    # The file fixes its input at 640×640, though the net takes any size.
    for dimension, name in zip(model.graph.input[0].type.tensor_type.shape.dim[2:], "hw", strict=True):
        dimension.dim_param = name
    for output in model.graph.output:
        output.type.tensor_type.shape.dim[1].dim_param = f"anchors of {output.name}"
    del model.graph.value_info[:]
    session, names = _session(model), [output.name for output in model.graph.output[:6]]

    def detect(image, threshold):
        image = _padded(image, scale)
        blob = cv2.dnn.blobFromImage(image, 1 / 128, mean=(127.5,) * 3, swapRB=True)
        outputs = session.run(names, {model.graph.input[0].name: blob})
        scores, distances = (np.concatenate(outputs[n : n + 3], axis=1)[0] for n in (0, 3))
        found = scores[:, 0] >= threshold
        anchors, distances = _anchors(*image.shape[:2], 2)[found], distances[found]
        boxes = np.hstack([anchors[:, :2] - distances[:, :2], distances[:, :2] + distances[:, 2:]])
        return _best(boxes * anchors[:, 2:], scores[found, 0], scale)

    return detect
