import threading
import traceback
from itertools import islice

import pytest

from corrfd.errors import SourceError
from corrfd.sources import open_source, stream
from corrfd.sources.video import container
from media import number_of, write_video
from servers import PASSWORD, HttpCamera, RtspCamera, wait_until


@pytest.fixture(autouse=True)
def impatient(monkeypatch, caplog):
    monkeypatch.setattr(container, "TIMEOUT", 1.0)
    yield
    assert all(PASSWORD not in record.getMessage() for record in caplog.get_records("call"))
    wait_until(lambda: all(thread.name != "corrfd-capture" for thread in threading.enumerate()))


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    path = tmp_path_factory.mktemp("rtsp") / "a.mkv"
    return write_video(path, 1000, options={"tune": "zerolatency"}, container_options={"live": "1"})


@pytest.fixture(params=["http", "rtsp"])
def server(request, endless):
    with HttpCamera() if request.param == "http" else RtspCamera(endless) as server:
        yield server


@pytest.fixture
def http():
    with HttpCamera() as server:
        yield server


def test_a_stream_is_live_and_its_name_has_no_password(server):
    with open_source(server.url) as source:
        frames = list(islice(source, 4))
    assert (source.live, source.frame_count, source.name) == (True, None, server.url.replace(PASSWORD, "***"))
    assert [frame.index for frame in frames] == [0, 1, 2, 3]
    assert 0 == frames[0].time < frames[3].time
    assert frames[0].utc < frames[3].utc
    assert frames[0].image.std() > 5


@pytest.mark.parametrize("trouble", ["drop", "stall"])
def test_a_stream_comes_back_after_trouble(server, trouble, caplog):
    with open_source(server.url) as source:
        frames = iter(source)
        next(frames)
        getattr(server, trouble)()
        wait_until(lambda: source.status)
        assert "reconnecting" in source.status
        server.resume()
        assert [frame.index for frame in islice(frames, 3)] == [1, 2, 3]
        assert source.status is None
    assert "is back" in caplog.text


def test_a_stream_that_stays_away_is_given_up(server):
    with open_source(server.url, reconnect=0.3) as source:
        server.drop()
        with pytest.raises(SourceError, match=r"gave up after 0\.3 s") as caught:
            list(source)
    assert PASSWORD not in str(caught.value)


def test_a_wrong_password_is_explained_and_not_shown(server):
    url = server.url.replace(PASSWORD, PASSWORD + "x")
    with pytest.raises(SourceError, match="check the user name and password") as caught:
        open_source(url)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_a_silent_server_times_out(server):
    server.stall()
    with pytest.raises(SourceError, match="does not answer"):
        open_source(server.url)


def test_closing_frees_a_reader_during_a_stall(server):
    source = open_source(server.url)
    reader = threading.Thread(target=list, args=[source])
    reader.start()
    server.stall()
    source.close()
    reader.join(30)
    assert not reader.is_alive()


def test_pauses_between_attempts_grow_up_to_a_limit(http, monkeypatch):
    monkeypatch.setattr(stream, "LONGEST_PAUSE", 2.0)
    pauses = []
    with open_source(http.url) as source:
        monkeypatch.setattr(source._closed, "wait", pauses.append)
        http.drop()
        wait_until(lambda: len(pauses) >= 5)
    assert pauses[:5] == [0.25, 0.5, 1, 2, 2]


def test_a_slow_reader_gets_the_newest_frame(http):
    with open_source(http.url, reconnect=0) as source:
        frames = iter(source)
        first = next(frames)
        wait_until(lambda: http.sent > number_of(first.image) + 20)
        http.drop()
        source._thread.join()
        assert number_of(next(frames).image) == http.sent - 1


def test_a_recording_played_over_rtsp_drops_frames_for_a_slow_reader_and_ends(tmp_path):
    video = write_video(tmp_path / "a.mkv", 50, options={"tune": "zerolatency"})
    with RtspCamera(video) as server, open_source(server.url) as source:
        source._thread.join(30)
        assert [number_of(frame.image) for frame in source] == [49]


def test_a_video_on_a_server_is_read_whole(http, tmp_path):
    http.files["/talk.mkv"] = write_video(tmp_path / "a.mkv", 40).read_bytes()
    with open_source(http.url.replace("/live", "/talk.mkv")) as source:
        assert not source.live
        assert [number_of(frame.image) for frame in source] == list(range(40))
        assert number_of(source.read(30).image) == 30
        assert source.problems == []


@pytest.mark.parametrize("live", [True, False])
def test_hls_is_live_unless_its_playlist_ends(http, tmp_path, live):
    options = {"hls_time": "0.48", "hls_list_size": "0", "hls_flags": "omit_endlist" if live else "0"}
    write_video(tmp_path / "a.m3u8", 36, container_options=options)
    http.files = {f"/{path.name}": path.read_bytes() for path in tmp_path.iterdir()}
    with open_source(http.url.replace("/live", "/a.m3u8")) as source:
        numbers = [number_of(frame.image) for frame in islice(source, 4 if live else None)]
        assert (source.live, source.problems) == (live, [])
        assert numbers == sorted(set(numbers))
        assert live or (len(numbers), number_of(source.read(30).image)) == (36, 30)


def test_a_web_page_and_a_wrong_path_are_explained(http):
    http.files["/"] = b"<html><body>Log in</body></html>"
    with pytest.raises(SourceError, match="not video"):
        open_source(http.url.removesuffix("live"))
    with pytest.raises(SourceError, match="404"):
        open_source(http.url + "ly")


def test_a_playlist_on_disk_opens_no_connection(http, tmp_path):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{http.url}.ts\n#EXT-X-ENDLIST\n"
    (tmp_path / "a.m3u8").write_text(playlist)
    with pytest.raises(SourceError):
        open_source(tmp_path / "a.m3u8")
    assert http.requests == 0
