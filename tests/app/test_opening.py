import gc
import random

import cv2
import pillow_heif
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog

from corrfd.archive import read_archive
from corrfd.mending.saved import load_analysis
from corrfd_app.dialogs.questions import Button
from corrfd_app.playback.channel import PlayerChannel
from media import packet_spans, write_video
from scene import COUNT, CUP, SIZE, images
from servers import PASSWORD, HttpCamera


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", None, "no file"),
        ("a.mp4", b"", "empty"),
        ("a.mp4", b"<b>text</b>" * 99, "not a video"),
        ("a.corrfd", b"text", "not a corrfd analysis"),
    ],
)
def test_a_bad_file_gets_a_message_and_the_video_stays(paused, tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    paused.window.opening.open(str(tmp_path / name))
    paused.wait(lambda: paused.notice)
    assert name in paused.notice
    assert cause in paused.notice
    assert paused.go_to(9).frame.index == 9


def test_a_dropped_image_opens_and_shows_its_faces(user, tmp_path):
    cv2.imwrite(tmp_path / "two faces.png", images()[0])
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(tmp_path / "two faces.png")])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *buttons))
    user.wait(lambda: user.result and not user.session.state.playing)
    assert len(user.settle().faces) == 2
    assert user.window.windowTitle() == "two faces.png – corrfd"


def test_the_open_dialog_offers_an_iphone_photo_and_opens_it(user, tmp_path, monkeypatch):
    photo, offered = tmp_path / "IMG_0001.HEIC", []
    pillow_heif.from_pillow(Image.fromarray(images()[0][..., ::-1])).save(photo)

    def choose(parent, title, folder, kinds):
        offered.append(kinds)
        return str(photo), ""

    monkeypatch.setattr(QFileDialog, "getOpenFileName", choose)
    user.press("Ctrl+O")
    user.wait(lambda: user.result and not user.session.state.playing)
    assert "*.heic" in offered[0]
    assert len(user.settle().faces) == 2


@pytest.mark.parametrize(
    ("name", "count", "size"),
    [
        ("selfie-rotated.mp4", 92, (640, 480)),
        ("dolbyVision-hdr.MOV", 4, (720, 1280)),
        ("iibbibb_editlist_videoonly.mp4", 12, None),
        ("sample_android_slow_motion.mp4", 7, None),
        ("sample_h264.ts", 30, None),
        ("sar_2x1.mp4", 150, (1280, 360)),
        ("bear-vp9-odd-dimensions.webm", 30, (161, 121)),
        ("chrome57.webm", 185, None),
        ("Portrait_6.jpg", 1, (1200, 1800)),
        ("i_trns.png", 1, None),
    ],
)
def test_awkward_files_open_and_end_where_they_should(user, data, name, count, size):
    user.session.configure(min_face=200)
    user.open(data / "awkward" / name)
    user.go_to(0)
    assert len(user.analysed().log.frames) == count
    user.press("End")
    last = user.settle()
    assert (last.frame.index, last.size) == (count - 1, size or last.size)
    assert not user.window.grab().isNull()


def test_a_video_that_is_cut_short_plays_what_it_has_and_says_so(user, tmp_path):
    path = write_video(tmp_path / "cut.mkv", 60)
    path.write_bytes(path.read_bytes()[: packet_spans(path)[40][0] + 5])
    user.open(path)
    user.press("]", "]", "]")
    user.wait(lambda: not user.session.state.playing and "cut.mkv" in user.notice)
    user.press("End")
    assert 30 < user.settle().frame.index == user.analysed().last < 45


def test_steps_pass_over_a_damaged_frame(user, tmp_path):
    for number, image in enumerate(images()[:6]):
        cv2.imwrite(tmp_path / f"{number}.jpg", image)
    (tmp_path / "3.jpg").write_bytes(b"broken")
    user.open(tmp_path)
    user.go_to(2)
    seen = []
    for key in ("Right", "Left"):
        user.press(key)
        seen.append(user.settle().frame.index)
    assert seen == [4, 2]
    assert "3.jpg" in user.notice


def test_a_password_is_never_shown_or_stored(user, video, answers, tmp_path):
    with HttpCamera() as server:
        server.files["/scene.mkv"] = write_video(tmp_path / "scene.mkv", images()[:6]).read_bytes()
        url = server.url.replace("/live", "/scene.mkv")
        user.window.opening.open(server.url.replace("/live", "/absent"))
        user.wait(lambda: user.notice)
        seen = [user.notice]
        user.open(url)
        user.analysed()
        answers.given = [tmp_path / "a.corrfd"]
        user.press("Ctrl+S")
        user.store.sync()
        with open(user.store.fileName()) as stored:
            seen += [user.window.windowTitle(), stored.read(), str(answers.asked)]
        seen.append(str(read_archive(tmp_path / "a.corrfd", "corrfd analysis", 2)[0]))
        assert [PASSWORD in text for text in seen] == [False] * 5
        assert sum("127.0.0.1" in text for text in seen) == 4

        user.open(video)
        requests, answers.given = server.requests, [Button.No]
        user.window.opening.open(str(tmp_path / "a.corrfd"))
        assert (user.session.pending_request, server.requests) == (None, requests)
        assert load_analysis(tmp_path / "a.corrfd").source in answers.asked[-1][1]
        answers.given = [Button.Yes, url]
        user.open(tmp_path / "a.corrfd")
        assert user.session.analysis.log.stop == 6
        user.session.close()


def test_recent_files_open_again(user, video):
    user.open(video)
    user.open("demo")
    menu = user.window.opening.recent_menu
    menu.aboutToShow.emit()
    assert [action.text() for action in menu.actions()] == [str(video), "", "Clear the list"]
    menu.actions()[0].trigger()
    user.wait(lambda: user.result and user.result.size == SIZE)


def test_drawn_boxes_are_not_lost_unasked(paused, answers, tmp_path):
    paused.drag(CUP)
    paused.settle()
    assert paused.window.windowTitle().startswith("•")
    answers.given = [Button.Cancel, Button.Cancel, Button.Save, None]
    paused.window.opening.open("demo")
    assert not paused.window.close()
    assert not paused.window.close()
    assert paused.session.pending_request is None
    answers.given = [Button.Save, tmp_path / "a.corrfd"]
    assert paused.window.close()
    assert len(load_analysis(tmp_path / "a.corrfd").edits) == 1


def test_hundreds_of_switches_and_seeks_leave_nothing_behind(user, video, computer):
    camera = computer.plug_in()
    choose = random.Random(0)
    for count in range(200):
        spec = choose.choice([str(video), str(video), "absent.mp4", "0"])
        user.window.opening.open(spec)
        if count % 5 == 0:
            user.wait(lambda: user.session.pending_request is None)
        user.window.transport.go_to(choose.randrange(COUNT), pause=choose.random() < 0.5)
    user.open(video)
    for count in range(300):
        user.window.transport.go_to(choose.randrange(-5, COUNT + 5))
        if count % 30 == 0:
            user.settle()
    assert user.go_to(7).tracks == user.analysed().log.tracks_at(7)

    def channels():
        gc.collect()
        found = [each for each in gc.get_objects() if type(each) is PlayerChannel]
        return sum(channel._on_change == user.session._wake for channel in found)

    user.wait(lambda: len(user.session._players) == 1)
    assert (camera.mode, channels()) == (None, 1)
    assert "Unexpected" not in user.notice
