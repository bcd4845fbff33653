import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.errors import SourceError
from corrfd.sources import hide_password, is_url, open_source, source_name


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:s3cret@camera:554/live", "rtsp://admin:***@camera:554/live"),
        ("http://:s3cret@camera/", "http://:***@camera/"),
        ("rtsp://me@example.org:s3cret@camera/", "rtsp://me@example.org:***@camera/"),
        (
            "http://camera/video.cgi?user=me&pwd=s3cret&rate=5",
            "http://camera/video.cgi?user=me&pwd=***&rate=5",
        ),
        ("rtsp://camera/user=me&Password=s3cret&channel=1", "rtsp://camera/user=me&Password=***&channel=1"),
        ("srt://camera:9000?passphrase=s3cret", "srt://camera:9000?passphrase=***"),
        ("rtsp:/admin:s3cret@camera", "rtsp:/admin:***@camera"),
        ("admin:s3cret@camera/live", "admin:***@camera/live"),
        ("rtsp://camera:554/live?channel=1", "rtsp://camera:554/live?channel=1"),
        ("rtsp://admin@camera:554/live", "rtsp://admin@camera:554/live"),
    ],
)
def test_passwords_are_hidden(url, shown):
    assert source_name(url) == hide_password(shown) == shown
    assert hide_password(f"Got unexpected extra argument ({url})").startswith(
        f"Got unexpected extra argument ({shown[:12]}"
    )
    assert "s3cret" not in hide_password(f"Got unexpected extra argument ({url})")


@given(st.text(st.characters(min_codepoint=32, max_codepoint=255), min_size=1))
def test_a_password_is_hidden_whatever_it_holds(password):
    assert source_name(f"rtsp://admin:{password}@camera/live") == "rtsp://admin:***@camera/live"


@pytest.mark.parametrize(
    "message",
    ["cannot write a.csv: it is logo@2x.png", r"C:\photos\logo@2x.png is empty", "monkey=1.jpg is empty"],
)
def test_other_messages_are_left_alone(message):
    assert hide_password(message) == message


def test_a_mistyped_url_does_not_show_its_password():
    with pytest.raises(SourceError, match=r"no file or folder 'rtsp:/admin:\*\*\*@camera'"):
        open_source("rtsp:/admin:s3cret@camera")


def test_paths_are_not_urls():
    assert [is_url(spec) for spec in ("RTSP://camera", "C://video.mp4", "12:30.mp4", 0)] == [
        True,
        False,
        False,
        False,
    ]
