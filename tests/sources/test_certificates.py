import pytest

from corrfd.errors import SourceError
from corrfd.sources import open_source
from corrfd.sources.video import demuxer
from servers import PASSWORD, HttpCamera, self_signed, serve_hls


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("tls") / "camera.pem", "IP:127.0.0.1")


@pytest.fixture(params=[False, True], ids=["this platform", "as on Windows"])
def either_tls(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(demuxer, "_TUNNEL_TLS", True)


@pytest.mark.usefixtures("either_tls")
@pytest.mark.parametrize("scheme", ["https", "rtsps"])
def test_an_unknown_certificate_gets_no_request(certificate, monkeypatch, scheme):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with HttpCamera(certificate) as camera:
        with pytest.raises(SourceError, match=r"not trusted .*SSL_CERT_FILE") as caught:
            open_source(camera.url.replace("https", scheme))
        assert camera.requests == 0
    assert PASSWORD not in str(caught.value)


def test_a_trusted_certificate_holds_for_every_connection_of_hls(certificate, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with HttpCamera(certificate) as camera, open_source(serve_hls(camera, tmp_path)) as source:
        assert (len(list(source)), source.problems) == (36, [])


@pytest.mark.parametrize("secure", [True, False])
def test_a_later_connection_of_hls_is_checked_too(certificate, monkeypatch, tmp_path, secure):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    unknown = self_signed(tmp_path / "other.pem", "IP:127.0.0.1")
    with HttpCamera(certificate if secure else None) as camera, HttpCamera(unknown) as other:
        url, elsewhere = serve_hls(camera, tmp_path), other.serve("/a2.ts", camera.files["/a2.ts"])
        camera.files["/a.m3u8"] = camera.files["/a.m3u8"].replace(b"a2.ts", elsewhere.encode())
        with open_source(url) as source:
            assert len(list(source)) == 24
        with pytest.raises(SourceError, match="not trusted"):
            open_source(camera.serve("/moved", elsewhere))
        assert other.requests == 0
    assert "not trusted" in source.problems[-1]
    assert PASSWORD not in source.problems[-1]


@pytest.mark.usefixtures("either_tls")
def test_a_trusted_certificate_holds_for_rtsps(certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with HttpCamera(certificate) as camera:
        with pytest.raises(SourceError) as caught:  # the server answers, though not in RTSP
            open_source(camera.url.replace("https", "rtsps"))
        assert camera.requests > 0
    assert "certificate" not in str(caught.value)


def test_a_missing_file_of_certificates_is_named(certificate, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    with HttpCamera(certificate) as camera, pytest.raises(SourceError, match=r"SSL_CERT_FILE names .*gone"):
        open_source(camera.url)


def test_a_camera_s_own_certificate_can_be_trusted(certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with HttpCamera(certificate) as camera, open_source(camera.url) as source:
        assert next(iter(source)).image.shape == (64, 96, 3)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_trusted_certificate_for_another_host_is_refused(tmp_path, monkeypatch, host):
    other = self_signed(tmp_path / "other.pem", "DNS:other.invalid")
    monkeypatch.setenv("SSL_CERT_FILE", str(other))
    with HttpCamera(other) as camera, pytest.raises(SourceError, match="mismatch"):
        open_source(camera.url.replace("127.0.0.1", host)).close()
