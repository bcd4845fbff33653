import gc
import random
import sys

import cv2
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from corrfd.analysis.saved import load_analysis
from corrfd.archive import read_archive
from corrfd_app.dialogs.questions import Button
from corrfd_app.playback.desk import Desk
from media import packet_spans, write_video
from scene import COUNT, CUP, SIZE, images
from servers import PASSWORD, HttpCamera


def test_without_a_camera_the_demo_plays_and_says_why(user):
    user.window.opening.start(None)
    user.wait(lambda: user.moment and user.moment.tracks and user.moment.frame.index > 3)
    assert "No camera" in user.notice
    assert "synthetic" in user.window.windowTitle()


def test_the_first_camera_opens_by_itself(user, camera):
    camera.plug_in()
    user.window.opening.start(None)
    user.wait(lambda: user.moment and user.moment.tracks)
    assert user.session.live


def test_a_busy_camera_gives_advice_and_the_demo(user, camera):
    camera.plug_in()
    camera.working = False
    user.window.opening.start(None)
    user.wait(lambda: user.moment)
    assert user.session.source.name == "demo"
    assert "close any program" in user.notice


def test_on_macos_a_camera_is_opened_on_the_main_thread(user, camera, monkeypatch):
    user.open(0)
    assert not camera.on_main_thread
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        user.window.opening.open("0")
    assert camera.on_main_thread


def test_cameras_are_listed_by_name_and_take_a_resolution(user, camera):
    camera.plug_in()
    menu = user.window.opening.cameras
    menu.aboutToShow.emit()
    actions = {action.text(): action for action in menu.actions()}
    actions["Lid && desk"].trigger()
    user.wait(lambda: user.moment)
    first = user.session.desk
    actions["1280×720"].trigger()
    user.wait(lambda: user.session.desk is not first and user.moment)
    assert camera.asked[cv2.CAP_PROP_FRAME_WIDTH] == 1280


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
    user.wait(lambda: user.moment and not user.session.wish.playing)
    assert len(user.settle().faces) == 2
    assert user.window.windowTitle() == "two faces.png – corrfd"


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
    user.wait(lambda: not user.session.wish.playing and "cut.mkv" in user.notice)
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
        seen.append(str(read_archive(tmp_path / "a.corrfd", "corrfd analysis", 1)[0]))
        assert [PASSWORD in text for text in seen] == [False] * 5
        assert sum("127.0.0.1" in text for text in seen) == 4

        user.open(video)
        requests, answers.given = server.requests, [Button.No]
        user.window.opening.open(str(tmp_path / "a.corrfd"))
        assert (user.session.opening, server.requests) == (None, requests)
        assert load_analysis(tmp_path / "a.corrfd").source in answers.asked[-1][1]
        answers.given = [Button.Yes, url]
        user.open(tmp_path / "a.corrfd")
        assert user.session.analysis.log.stop == 6
        user.session.close()


def test_recent_files_open_again(user, video):
    user.open(video)
    user.open("demo")
    menu = user.window.opening.recent
    menu.aboutToShow.emit()
    assert [action.text() for action in menu.actions()] == [str(video), "", "Clear the list"]
    menu.actions()[0].trigger()
    user.wait(lambda: user.moment and user.moment.size == SIZE)


def test_drawn_boxes_are_not_lost_unasked(paused, answers, tmp_path):
    paused.drag(CUP)
    paused.settle()
    assert paused.window.windowTitle().startswith("•")
    answers.given = [Button.Cancel, Button.Cancel, Button.Save, None]
    paused.window.opening.open("demo")
    assert not paused.window.close()
    assert not paused.window.close()
    assert paused.session.opening is None
    answers.given = [Button.Save, tmp_path / "a.corrfd"]
    assert paused.window.close()
    assert len(load_analysis(tmp_path / "a.corrfd").plan.seeds) == 1


def test_hundreds_of_switches_and_seeks_leave_nothing_behind(user, video, camera):
    choose = random.Random(0)
    for count in range(200):
        spec = choose.choice([str(video), str(video), "absent.mp4", "0"])
        user.window.opening.open(spec)
        if count % 5 == 0:
            user.wait(lambda: user.session.opening is None)
        user.window.transport.go_to(choose.randrange(COUNT), pause=choose.random() < 0.5)
    user.open(video)
    for count in range(300):
        user.window.transport.go_to(choose.randrange(-5, COUNT + 5))
        if count % 30 == 0:
            user.settle()
    assert user.go_to(7).tracks == user.analysed().log.tracks_at(7)

    def desks():
        gc.collect()
        return sum(
            isinstance(each, Desk) and each._wake.__self__ is user.session for each in gc.get_objects()
        )

    user.wait(lambda: len(user.session._players) == 1)
    assert (camera.users, desks()) == (0, 1)
    assert "Unexpected" not in user.notice
