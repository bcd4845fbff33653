"""Making sure that an encrypted stream comes from the server that was named, before a password is sent."""

import os
from urllib.parse import urlsplit

import certifi

_PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}


def verifying_options() -> dict[str, str]:
    """For FFmpeg, which would otherwise accept any certificate."""
    return {"tls_verify": "1", "ca_file": _trusted()}


def certificate_fault(url: str, timeout: float) -> str | None:
    """What is wrong with a server's certificate, if anything. FFmpeg does not say, so this asks again."""
    import socket
    import ssl  # slow to import

    try:
        parts = urlsplit(url)
        if parts.scheme not in _PORTS:
            return None
        if not os.path.isfile(_trusted()):
            return f"SSL_CERT_FILE names {_trusted()}, which is not a file"
        context = ssl.create_default_context(cafile=_trusted())
        with socket.create_connection((parts.hostname, parts.port or _PORTS[parts.scheme]), timeout) as plain:
            context.wrap_socket(plain, server_hostname=parts.hostname).close()
    except ssl.SSLCertVerificationError as error:
        return (
            f"its certificate is not trusted ({error.verify_message.rstrip('.')}); "
            "to trust a camera's own, set SSL_CERT_FILE to a PEM file that holds it"
        )
    except (OSError, ValueError):
        pass
    return None


def _trusted() -> str:
    return os.environ.get("SSL_CERT_FILE") or certifi.where()
