"""Finds a tracked face that the search of the whole frame misses, because it has rolled over or shrunk."""

import cmath

import cv2
import numpy as np

from corrfd.appearance.heads import face_height
from corrfd.boxes import Box, iou
from corrfd.detection.geometry import ROLL, SIZE, X, Y, to_boxes, to_geometry
from corrfd.detection.model import Model, SearchOptions
from corrfd.detection.results import Face, Point
from corrfd.settings import SMALLEST_FACE, Settings
from corrfd.tracking.faces.track import FaceTrack
from corrfd.tracking.parameters import SecondLook

_SAME_FACE = 0.3  # the overlap from which two boxes are on one face


def with_second_looks(
    detections: list[Face], tracks: list[FaceTrack], model: Model, settings: Settings, grey: np.ndarray
) -> list[Face]:
    """Return the detections, and what an upright, enlarged crop shows of each track that needs one."""
    for track in tracks:
        box = track.matched_box()
        height = face_height(box, track.roll)
        is_hard = abs(track.roll) > SecondLook.min_roll or height < SecondLook.small * settings.min_face
        if not (is_hard and track.eyes and height >= SMALLEST_FACE):
            continue
        if any(face.score >= settings.threshold for face in _on_face(detections, box)):
            continue
        for found in _on_face(search_upright(model, settings, grey, box, track.roll), box)[:1]:
            rivals = _on_face(detections, found.box)
            if all(found.score > rival.score for rival in rivals):
                detections = [*(face for face in detections if face not in rivals), found]
    return detections


def _on_face(faces: list[Face], box: Box) -> list[Face]:
    overlaps = iou(box, [face.box for face in faces])[0]
    return [face for face, overlap in zip(faces, overlaps, strict=True) if overlap > _SAME_FACE]


def search_upright(model: Model, settings: Settings, grey: np.ndarray, box: Box, roll: float) -> list[Face]:
    """Search a crop in which a face of this box and roll is upright, and map the results back."""
    step = cmath.rect(face_height(box, roll) / SecondLook.face, roll)
    corner = complex(*box.centre) - step * (1 + 1j) * SecondLook.side / 2

    def in_frame(point: Point) -> Point:
        moved = corner + step * complex(*point)
        return moved.real, moved.imag

    x, y = in_frame((0.5, 0.5))
    matrix = np.array([[step.real, -step.imag, x - 0.5], [step.imag, step.real, y - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(grey, matrix, (SecondLook.side,) * 2, None, flags, cv2.BORDER_REPLICATE)
    faces = []
    for face in model.search(
        crop, SearchOptions(SecondLook.min_face, settings.threshold, settings.verify)
    ).faces:
        geometry = to_geometry(np.array(face.box))
        geometry[0, [X, Y, SIZE, ROLL]] = *in_frame(face.box.centre), geometry[0, SIZE] * abs(step), roll
        moved = [in_frame(eye) for eye in face.eyes or ()]
        eyes = (min(moved), max(moved)) if moved else None
        faces.append(Face(Box(*to_boxes(geometry)[0].tolist()), face.score, eyes))
    return faces
