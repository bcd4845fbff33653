"""Asks the user of a Mac for permission to use cameras, and waits for the answer.

OpenCV asks too, but it fails at once instead of waiting, and it prints its own advice on the terminal.
"""

import threading

from corrfd.errors import SourceError

_POLL_SECONDS = 0.1


def require_macos_permission(cancel: threading.Event) -> None:
    """Return when cameras may be used. Raise `SourceError` if they may not, or if `cancel` is set first.

    Any thread may call this. macOS shows the question itself, and answers on a thread of its own.
    """
    import AVFoundation as av  # exists only on macOS

    status = av.AVCaptureDevice.authorizationStatusForMediaType_(av.AVMediaTypeVideo)
    if status == av.AVAuthorizationStatusNotDetermined:
        answered = threading.Event()
        av.AVCaptureDevice.requestAccessForMediaType_completionHandler_(
            av.AVMediaTypeVideo, lambda granted: answered.set()
        )
        while not answered.wait(_POLL_SECONDS):
            if cancel.is_set():
                raise SourceError("the question about using the camera was not answered")
        status = av.AVCaptureDevice.authorizationStatusForMediaType_(av.AVMediaTypeVideo)
    if status == av.AVAuthorizationStatusRestricted:
        raise SourceError("cameras are restricted on this Mac: ask its administrator, or see Screen Time")
    if status != av.AVAuthorizationStatusAuthorized:
        raise SourceError(
            "macOS forbids the camera: allow the program that started corrfd, such as Terminal, under "
            "System Settings > Privacy & Security > Camera, and start it again"
        )
