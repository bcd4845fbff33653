import pytest

from corrfd.errors import SourceError
from corrfd.sources import open_source
from servers import PASSWORD, HttpCamera, self_signed


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("tls") / "camera.pem", "IP:127.0.0.1")


@pytest.mark.parametrize("scheme", ["https", "rtsps"])
def test_an_unknown_certificate_gets_no_request(certificate, monkeypatch, scheme):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with HttpCamera(certificate) as camera:
        with pytest.raises(SourceError, match=r"not trusted .*SSL_CERT_FILE") as caught:
            open_source(camera.url.replace("https", scheme))
        assert camera.requests == 0
    assert PASSWORD not in str(caught.value)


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
