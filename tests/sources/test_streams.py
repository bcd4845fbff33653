import threading
import time
import traceback
from itertools import chain, islice, repeat
from types import SimpleNamespace

import numpy as np
import pytest

from corrfd.errors import SourceError
from corrfd.sources import live, open_source, source_name, stream
from corrfd.sources.video import demuxer
from media import number_of, numbered, write_video
from servers import PASSWORD, USER, HttpCamera, RtspCamera, behind_tls, self_signed, serve_hls, wait_until

NOISE = np.random.default_rng(0).integers(0, 256, (40, 96, 96, 3), np.uint8)
FORMATS = {
    "fragments.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "a.mjpeg": {"codec": "mjpeg", "pixels": "yuvj420p"},
}


@pytest.fixture(autouse=True)
def impatient(monkeypatch, caplog):
    monkeypatch.setattr(demuxer, "TIMEOUT", 1.0)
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
    assert (source.live, source.frame_count, source.name) == (
        True,
        None,
        server.url.replace(f"{USER}:{PASSWORD}", "***:***"),
    )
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


@pytest.mark.parametrize("as_on_windows", [False, True])
def test_rtsp_plays_over_tls(endless, tmp_path, monkeypatch, as_on_windows):
    certificate = self_signed(tmp_path / "camera.pem", "IP:127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setattr(demuxer, "_TUNNEL_TLS", as_on_windows)
    monkeypatch.setattr(demuxer, "TIMEOUT", 5.0)
    with RtspCamera(endless) as camera, open_source(behind_tls(camera.url, certificate)) as source:
        numbers = [number_of(frame.image) for frame in islice(source, 5)]
    assert numbers == sorted(set(numbers))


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


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.ts", "a.h264", "fragments.mp4", "a.mjpeg"])
@pytest.mark.parametrize("way", ["whole", "in ranges", "in chunks"])
def test_a_video_on_a_server_is_read_whole(http, tmp_path, name, way):
    # It is larger than FFmpeg's buffer, which would hide a seek.
    images = [np.vstack([numbered(n)[:16], NOISE[n]]) for n in range(40)]
    content = write_video(tmp_path / name, images, **FORMATS.get(name, {})).read_bytes()
    assert len(content) > 65_536
    http.ranges = way == "in ranges"
    url = http.serve(f"/{name}", (lambda: pieces(content, 20)) if way == "in chunks" else content)
    with open_source(url) as source:
        assert (source.live, source.name) == (False, source_name(url))
        assert [number_of(frame.image) for frame in source] == list(range(40))
        assert number_of(source.read(30).image) == 30
        assert source.problems == []


def pieces(content, count, seconds=0.0):
    for piece in np.array_split(np.frombuffer(content, np.uint8), count):
        yield piece.tobytes()
        time.sleep(seconds / count)


def test_a_stream_in_chunks_is_live_if_it_comes_at_its_own_pace(http, tmp_path):
    content = write_video(tmp_path / "a.ts", 750, options={"tune": "zerolatency"}).read_bytes()
    burst = len(content) // 6
    url = http.serve("/a.ts", lambda: chain([content[:burst]], pieces(content[burst:], 625, 25)))
    with open_source(url) as source:
        assert source.live
        assert number_of(list(islice(source, 5))[-1].image) > 125


@pytest.mark.parametrize("repeats", [True, False])
def test_a_slow_response_that_ends_is_opened_again_only_if_it_has_more(http, tmp_path, monkeypatch, repeats):
    monkeypatch.setattr(stream, "_read_until_pace_is_known", lambda demuxer: [])
    first, second = (
        write_video(tmp_path / "a.ts", [numbered(start + n) for n in range(10)]).read_bytes()
        for start in (0, 100)
    )
    responses = chain([first], repeat(first if repeats else second))
    with open_source(http.serve("/a.ts", lambda: [next(responses)])) as source:
        wait_until(lambda: len(http.logins) >= 4 or not source._thread.is_alive())
        assert (len(http.logins) == 2) is repeats


def test_a_download_that_breaks_off_says_so(http, tmp_path):
    content = write_video(tmp_path / "a.mkv", 200).read_bytes()

    def half():
        yield content[: len(content) // 2]
        raise ConnectionError

    with open_source(http.serve("/a.mkv", half)) as source:
        assert 50 < len(list(source)) < 150
        assert source.problems[-1].endswith("is missing: the server broke the connection off")


def test_a_digest_login_works_and_a_wrong_one_is_tried_only_once(http):
    http.digest = True
    with pytest.raises(SourceError, match="check the user name and password"):
        open_source(http.url.replace(PASSWORD, "wrong"))
    assert len(http.logins) == 1
    with open_source(http.url) as source:
        assert next(iter(source)).image.shape == (64, 96, 3)


def test_a_login_does_not_follow_a_redirection_to_another_server(http):
    with HttpCamera() as other:
        with pytest.raises(SourceError, match="access was refused"):
            open_source(http.serve("/moved", other.url.replace(f"{USER}:{PASSWORD}@", "")))
        assert (other.requests, other.logins) == (1, [])


def test_the_times_of_frames_show_how_long_a_stream_was_away(http):
    with open_source(http.url) as source:
        frames = iter(source)
        first = next(frames)
        http.drop()
        wait_until(lambda: source.status)
        time.sleep(1)
        http.resume()
        wait_until(lambda: not source.status)
        later = list(islice(frames, 2))[-1]
    assert later.time > 1
    assert later.time == pytest.approx((later.utc - first.utc).total_seconds(), abs=0.2)


def test_the_times_of_frames_include_the_computer_s_sleep(http, monkeypatch):
    with open_source(http.url) as source:
        frames = iter(source)
        next(frames)
        monkeypatch.setattr(
            live, "time", SimpleNamespace(perf_counter=time.perf_counter, time=lambda: time.time() + 600)
        )
        assert 600 < list(islice(frames, 3))[-1].time < 660


@pytest.mark.parametrize("is_live", [True, False])
def test_hls_is_live_unless_its_playlist_ends(http, tmp_path, is_live):
    url = serve_hls(http, tmp_path, hls_flags="omit_endlist" if is_live else "0")
    with open_source(url) as source:
        numbers = [number_of(frame.image) for frame in islice(source, 4 if is_live else None)]
        assert (source.live, source.problems) == (is_live, [])
        assert numbers == sorted(set(numbers))
        assert is_live or (len(numbers), number_of(source.read(30).image)) == (36, 30)


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {"hls_flags": "single_file"},
        {"hls_segment_type": "fmp4"},
        {"hls_enc": "1", "hls_enc_key": "0123456789abcdef"},
    ],
    ids=["byte ranges", "fragments", "encrypted"],
)
def test_hls_of_every_kind_is_read_whole(http, tmp_path, options, ranges):
    http.ranges = ranges
    with open_source(serve_hls(http, tmp_path, **options)) as source:
        assert ([number_of(frame.image) for frame in source], source.problems) == (list(range(36)), [])


def test_the_links_of_a_redirected_playlist_are_relative_to_its_new_address(http, tmp_path):
    serve_hls(http, tmp_path)
    http.serve("/old/a.m3u8", "/a.m3u8")
    http.serve("/list/master", b"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1000\n../old/a.m3u8\n")
    with open_source(http.serve("/first/of/all", "/list/master")) as source:
        assert len(list(source)) == 36


def test_a_web_page_and_a_wrong_path_are_explained(http):
    http.files["/"] = b"<html><body>Log in</body></html>"
    with pytest.raises(SourceError, match="not video"):
        open_source(http.url.removesuffix("live"))
    with pytest.raises(SourceError, match="404"):
        open_source(http.url + "ly")


def test_a_playlist_on_a_server_opens_no_local_file(http, tmp_path):
    local = write_video(tmp_path / "a.ts", 10).as_uri()
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{local}\n#EXT-X-ENDLIST\n"
    with pytest.raises(SourceError, match="cannot open"):
        open_source(http.serve("/a.m3u8", playlist.encode()))


def test_a_playlist_on_disk_opens_no_connection(http, tmp_path):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{http.url}.ts\n#EXT-X-ENDLIST\n"
    (tmp_path / "a.m3u8").write_text(playlist)
    with pytest.raises(SourceError):
        open_source(tmp_path / "a.m3u8")
    assert http.requests == 0
