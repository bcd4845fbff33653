"""Which servers are trusted. Each certificate is checked before anything is sent to its server."""

import os
import socket
import ssl
import sys
from functools import cache
from urllib.parse import urlsplit

import certifi

from corrfd.errors import SourceError

FFMPEG_TLS_PORTS = {"rtsps": 322, "rtmps": 443}
"""The encrypted protocols that FFmpeg speaks for corrfd, with their default ports. HTTPS is Python's."""

_TRUST_BY_FILE = "set SSL_CERT_FILE to a PEM file that holds it"
# FFmpeg's TLS back end for Windows, Schannel, ignores `ca_file`.
_TRUST_BY_STORE = "add it to Windows's trusted root certificates"


def tls_context() -> ssl.SSLContext:
    """A context that trusts the certificates in SSL_CERT_FILE, or else those of the public authorities."""
    return _context_for(os.environ.get("SSL_CERT_FILE") or None)


def ffmpeg_tls_options() -> dict[str, str]:
    """The options that make FFmpeg trust the same certificates."""
    return {"tls_verify": "1", "ca_file": os.environ.get("SSL_CERT_FILE") or certifi.where()}


def explain_distrust(error: ssl.SSLCertVerificationError, remedy: str = _TRUST_BY_FILE) -> str:
    """Say why a certificate was refused, and what to do about it."""
    cause = error.verify_message.rstrip(".")
    return f"its certificate is not trusted ({cause}); to trust a camera's own, {remedy}"


def certificate_fault(url: str, timeout: float) -> str | None:
    """What is wrong with the certificate of a server that FFmpeg could not reach, if anything is.

    FFmpeg does not say, so this makes a handshake of its own.
    """
    windows = sys.platform == "win32"
    try:
        parts = urlsplit(url)
        if parts.scheme in FFMPEG_TLS_PORTS:
            context = ssl.create_default_context() if windows else tls_context()
            address = parts.hostname, parts.port or FFMPEG_TLS_PORTS[parts.scheme]
            with socket.create_connection(address, timeout) as plain:
                context.wrap_socket(plain, server_hostname=parts.hostname).close()
    except ssl.SSLCertVerificationError as error:
        return explain_distrust(error, _TRUST_BY_STORE if windows else _TRUST_BY_FILE)
    except SourceError as error:
        return str(error)
    except (OSError, ValueError):
        pass
    return None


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
