"""Which servers are trusted. Each certificate is checked before anything is sent to its server."""

import os
import socket
import ssl
from functools import cache
from urllib.parse import urlsplit

import certifi

from corrfd.errors import SourceError

FFMPEG_TLS_PORTS = {"rtsps": 322, "rtmps": 443}
"""The encrypted protocols that FFmpeg speaks for corrfd, with their default ports. HTTPS is Python's."""


def tls_context() -> ssl.SSLContext:
    """A context that trusts the certificates in SSL_CERT_FILE, or else those of the public authorities."""
    return _context_for(os.environ.get("SSL_CERT_FILE") or None)


def ffmpeg_tls_options() -> dict[str, str]:
    """The options that make FFmpeg trust the same certificates."""
    return {"tls_verify": "1", "ca_file": os.environ.get("SSL_CERT_FILE") or certifi.where()}


def connect_with_tls(url: str, timeout: float) -> ssl.SSLSocket:
    """Connect to the server of an `rtsps` or `rtmps` URL, and check its certificate."""
    parts, context = urlsplit(url), tls_context()
    address = parts.hostname, parts.port or FFMPEG_TLS_PORTS[parts.scheme]
    with socket.create_connection(address, timeout) as plain:
        return context.wrap_socket(plain, server_hostname=parts.hostname)


@cache
def _context_for(file: str | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=file)
    except OSError:
        raise SourceError(f"SSL_CERT_FILE names {file}, which is not a file of PEM certificates") from None
    if file is None:  # Python for macOS does not read the system's certificates
        context.load_verify_locations(certifi.where())
    # The certificate that a camera makes for itself is seldom a well-formed authority.
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    return context
