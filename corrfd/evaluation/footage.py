"""Finds the frames that belong to a label file."""

from pathlib import Path

from corrfd.errors import InputError

_FRAME_FOLDERS = ("img", "img1")
_VIDEOS = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm")


def footage_of(folder: Path) -> Path:
    """Return a sequence's `img` or `img1` folder, or else its video, or else the folder itself."""
    for name in _FRAME_FOLDERS:
        if (folder / name).is_dir():
            return folder / name
    videos = sorted(file for file in folder.iterdir() if file.suffix.lower() in _VIDEOS)
    videos = [file for file in videos if file.stem == "video"] or videos
    if len(videos) > 1:
        raise InputError(f"{folder} has {len(videos)} videos: name the labelled one video{videos[0].suffix}")
    return videos[0] if videos else folder
