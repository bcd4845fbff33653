import re
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrfd.errors import SourceError
from corrfd.sources import hide_password, is_url, open_source, source_name


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:s3cret@camera:554/live", "rtsp://***:***@camera:554/live"),
        ("http://s3cret@camera/", "http://***@camera/"),
        ("http://s3cret:@[::1]:80/a@b", "http://***:***@[::1]:80/a@b"),
        ("rtsp://me@example.org:s3cret@camera/", "rtsp://***:***@camera/"),
        ("rtsp://me:a s3cret@camera/", "rtsp://***:***@camera/"),
        ("rtsp://me:12/s3cret@10.0.0.2/live", "rtsp://***:***@10.0.0.2/live"),
        ("http://me:s3cret@h/door@2x.mp4", "http://***:***@h/door@2x.mp4"),
        (
            "http://h/a?accessKey=s3cret&jwt=s3cret&passcode=1234",
            "http://h/a?accessKey=***&jwt=***&passcode=***",
        ),
        ("http://h:81/a?s3cret&s3cret==&x=a@s3cret#s3cret", "http://h:81/a?***&***&x=***#***"),
        ("http://h:81/a?src=rtsp://me:s3cret@camera/live", "http://h:81/a?src=***"),
        ("http://h/a?src=rtsp%3A%2F%2Fme%3As3cret%40camera", "http://h/a?src=***"),
        ("http://h/relay/rtsp://me:s3cret@camera/live", "http://h/relay/rtsp://***"),
        ("rtsp://camera/user=me&Password=s3cret&channel=1", "rtsp://camera/user=***&Password=***&channel=1"),
        ("rtsp://camera/user=me_password=s3cret_stream=0.sdp", "rtsp://camera/user=***"),
        ("http://h/exp=1~hmac=s3cret/s3cret/a.m3u8", "http://h/exp=***/a.m3u8"),
        ("srt://camera:9000?passphrase=s3cret", "srt://camera:9000?passphrase=***"),
        ("rtsp:/admin:s3cret@camera", "rtsp:/***:***@camera"),
        ("admin:s3cret@camera/live?key=s3cret", "***:***@camera/live?key=***"),
    ],
)
def test_secrets_are_hidden(url, shown):
    assert source_name(url) == source_name(shown) == shown
    for message in ("Got unexpected extra argument ({})", "cannot open {}: it is gone"):
        assert hide_password(message.format(url)) == message.format(shown)


@pytest.mark.parametrize(
    "url",
    [
        "http://h:8080/clips/door@2x.mp4",
        "https://example.org:8443/@me/clips@2x/door",
        "rtsp://camera:554/live?channel=1&subtype=0",
    ],
)
def test_a_url_without_secrets_is_shown_as_it_is(url):
    assert source_name(url) == url
    assert hide_password(f"cannot open {url}: see a@b") == f"cannot open {url}: see a@b"


@settings(max_examples=300)
@given(st.text("a1:/?#@&% .[", min_size=1).filter(lambda text: not re.search(r"@[^/?#]*[.\[]", text)))
def test_a_password_is_hidden_even_if_its_symbols_are_not_escaped(password):
    assert source_name(f"rtsp://admin:{password}@camera/live") == "rtsp://***:***@camera/live"


@given(st.from_regex(r"[a-zA-Z_]{11,20}", fullmatch=True), st.text(min_size=1))
def test_a_parameter_is_hidden_whatever_it_is_called(name, value):
    assert source_name(f"http://h:81/a?{name}={quote(value)}") == f"http://h:81/a?{name}=***"


@pytest.mark.parametrize(
    "message",
    ["cannot write a.csv: it is logo@2x.png", r"C:\photos\logo@2x.png is empty", "monkey=1.jpg is empty"],
)
def test_other_messages_are_left_alone(message):
    assert hide_password(message) == message


def test_a_mistyped_url_does_not_show_its_password():
    with pytest.raises(SourceError, match=r"no file or folder 'rtsp:/\*{3}:\*{3}@camera'"):
        open_source("rtsp:/admin:s3cret@camera")


def test_paths_are_not_urls():
    assert [is_url(spec) for spec in ("RTSP://camera", "C://video.mp4", "12:30.mp4", 0)] == [
        True,
        False,
        False,
        False,
    ]
