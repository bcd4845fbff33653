"""HTTP and HTTPS, as files for FFmpeg to read.

FFmpeg has its own client, but that forgets which certificates are trusted when an HLS playlist leads to
further connections, and on Windows it cannot be told at all.
"""

import base64
import io
import os
import re
import socket
import ssl
import tempfile
import urllib.request
import weakref
from http.client import HTTPException, HTTPMessage, HTTPResponse, HTTPSConnection, InvalidURL, responses
from pathlib import Path
from typing import IO, Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urljoin, urlsplit

import av

from corrfd.errors import SourceError
from corrfd.sources.base import ReadInterrupted
from corrfd.sources.certificates import tls_context

REFUSED = "access was refused; check the user name and password, and percent-encode any symbols in them"
SILENT = "the server does not answer"
PLAYLIST_START = b"#EXTM3U"

_HEAD_BYTES = 1 << 16
_ERRORS = (OSError, HTTPException, ValueError)
_ENCRYPTED = "crypto+"  # FFmpeg puts this before the URL of an encrypted HLS segment
_PLAYLIST_LINK = re.compile(rb'^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]*', re.MULTILINE)


class HttpClient:
    """Makes the connections for one reading of one URL. They share its login and its cookies.

    FFmpeg reads on after an error, and PyAV would print every exception but the last. A connection that
    fails therefore looks like a file that ends, and the reason is left in `failure`.
    """

    def __init__(self, timeout: float) -> None:
        self.failure: str | None = None
        """Why the first connection that failed did so. It quotes no URL."""
        self._timeout = timeout
        self._responses: weakref.WeakSet[HTTPResponse] = weakref.WeakSet()
        self._opener = urllib.request.OpenerDirector()  # the default one would open local files too
        for handler in (
            _LoginHandler(),
            _ConnectionHandler(),
            urllib.request.ProxyHandler(urllib.request.getproxies_environment()),
            urllib.request.DataHandler(),
            urllib.request.UnknownHandler(),
            urllib.request.HTTPCookieProcessor(),
            urllib.request.HTTPRedirectHandler(),
            urllib.request.HTTPErrorProcessor(),
            urllib.request.HTTPDefaultErrorHandler(),
        ):
            self._opener.add_handler(handler)

    def request(self, url: str, start: int = 0) -> HTTPResponse:
        """Ask for a file from byte `start` on."""
        headers = {"User-Agent": "corrfd", "Accept": "*/*", "Range": f"bytes={start}-"}
        request = urllib.request.Request(quote(url, safe="%/:=&?~#+!$,;'@()*[]|"), headers=headers)
        response = self._opener.open(request, timeout=self._timeout)
        self._responses.add(response)
        if response.status != 206:  # the server sends the whole file
            while start > 0 and (skipped := response.read(min(start, 1 << 20))):
                start -= len(skipped)
        return response

    def open_linked(self, url: str, flags: int, options: dict[str, str]) -> "HttpFile | io.BytesIO":
        """Open a playlist, segment or key that an HLS playlist names. This is PyAV's `io_open`."""
        start = int(options.get("offset", 0))
        try:
            if not url.startswith(("http", _ENCRYPTED)):  # a key may be written out in a `data:` URL
                with self._opener.open(url) as inline:
                    return io.BytesIO(inline.read())
            file = HttpFile(self, url.removeprefix(_ENCRYPTED), start)
            if url.startswith(_ENCRYPTED):
                length = int(options["end_offset"]) - start if "end_offset" in options else None
                return io.BytesIO(_decrypt(file.read_whole(length), options["key"], options["iv"]))
            if file.name != url and file.starts_with(PLAYLIST_START):
                # FFmpeg would resolve the links of a redirected playlist against its old address.
                base, playlist = file.name.encode(), file.read_whole()
                return io.BytesIO(_PLAYLIST_LINK.sub(lambda link: urljoin(base, link[0]), playlist))
            return file
        except (*_ERRORS, av.FFmpegError) as error:
            self.note_failure(error)
            return io.BytesIO()
        except KeyboardInterrupt:
            raise ReadInterrupted from None

    def open(self, url: str) -> "HttpFile | None":
        """Open the URL that the user gave. None means that it failed."""
        try:
            return HttpFile(self, url)
        except _ERRORS as error:
            self.note_failure(error)
            return None

    def note_failure(self, error: BaseException) -> None:
        """Keep the reason for an error, unless there has been an earlier one."""
        self.failure = self.failure or explain_network_error(error)
        if isinstance(error, HTTPError):
            error.close()

    def close(self) -> None:
        """Hang up all connections."""
        for response in list(self._responses):
            response.close()


class HttpFile:
    """A file on a server, from byte `start` on. It is seekable if the server can send a part of it."""

    def __init__(self, client: HttpClient, url: str, start: int = 0) -> None:
        self._client, self._response = client, client.request(url, start)
        self._position = self._response_position = start
        self.name = self._response.url
        """The URL after any redirection, without its login."""
        self.content_type = self._response.headers.get_content_type()
        self.length = self._response.length
        """The number of bytes, if the server states it."""
        self._head = b""
        self.ended_in_order = False
        """True once a server that sends chunks has said that there are no more."""
        sends_parts = self._response.status == 206 or self._response.headers["Accept-Ranges"] == "bytes"
        self._seekable = sends_parts and self.length is not None and start == 0

    def starts_with(self, prefix: bytes) -> bool:
        """Look at the first bytes without consuming them."""
        try:
            return self._response.peek(len(prefix)).startswith(prefix)
        except _ERRORS as error:
            self._fail(error)
            return False

    def begins_like(self, other: "HttpFile") -> bool:
        """True if the first bytes that have been read from the two files are the same."""
        return self._head.startswith(other._head) or other._head.startswith(self._head)

    def read(self, size: int = 1 << 16) -> bytes:
        """Up to `size` bytes, as soon as any have come."""
        if self.length is not None and self._seekable and self._position >= self.length:
            return b""
        try:
            if self._position != self._response_position:
                self._response.close()
                self._response_position = self._position
                self._response = self._client.request(self.name, self._position)
            if self._response.isclosed():
                return b""
            data = self._response.read1(size)
            if not data and self._response.length:
                raise HTTPException
        except _ERRORS as error:
            self._fail(error)
            return b""
        except KeyboardInterrupt as error:
            self._fail(error)
            raise ReadInterrupted from None
        self._head += data[: _HEAD_BYTES - len(self._head)]
        self.ended_in_order = not data and bool(self._response.chunked)
        self._position = self._response_position = self._position + len(data)
        return data

    def read_whole(self, limit: int | None = None) -> bytes:
        """All the bytes, or the first `limit`. This raises if the connection fails."""
        with self._response:
            return self._response.read(limit)

    def seekable(self) -> bool:
        return self._seekable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Move to another byte. No connection is made until the next `read`."""
        self._position = offset + (0, self._position, self.length or 0)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._response.close()

    def _fail(self, error: BaseException) -> None:
        self._client.note_failure(error)
        self._response.close()


class _ConnectionHandler(urllib.request.HTTPHandler):
    """Connects with or without TLS. The trusted certificates are loaded only when they are needed."""

    https_request = urllib.request.HTTPHandler.http_request

    def https_open(self, request: urllib.request.Request) -> HTTPResponse:
        return self.do_open(HTTPSConnection, request, context=tls_context())


class _LoginHandler(urllib.request.BaseHandler):
    """Takes the login out of a URL, and gives it only to that scheme, host and port, when they ask for it."""

    handler_order = 400  # before the handler that reads the host from the URL

    def __init__(self) -> None:
        self._logins: dict[tuple[str, str], str] = {}

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        parts = urlsplit(request.full_url)
        login, _, host = parts.netloc.rpartition("@")
        if login:
            self._logins[parts.scheme, host] = login
            request.full_url = request.full_url.replace(f"{login}@", "", 1)
        return request

    https_request = http_request

    def http_error_401(
        self, request: urllib.request.Request, response: IO[bytes], code: int, text: str, headers: HTTPMessage
    ) -> Any:
        """Answer once. urllib's own handlers try five times, which makes a camera lock the account."""
        login = self._logins.get(urlsplit(request.full_url)[:2])
        if login is None or request.has_header("Authorization"):
            return None
        response.close()
        user, _, password = map(unquote, login.partition(":"))
        for challenge in headers.get_all("WWW-Authenticate", []):
            if challenge.lower().startswith("digest") and not re.search(r'algorithm="?SHA', challenge):
                passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
                passwords.add_password(None, request.full_url, user, password)
                digest = urllib.request.HTTPDigestAuthHandler(passwords)
                digest.add_parent(self.parent)
                return digest.retry_http_digest_auth(request, challenge)
        encoded = base64.b64encode(f"{user}:{password}".encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {encoded}")
        return self.parent.open(request, timeout=request.timeout)


def _decrypt(segment: bytes, key: str, iv: str) -> bytes:
    """Decrypt an HLS segment with FFmpeg's AES-128, since Python has none. Key and IV are hexadecimal."""
    with tempfile.TemporaryDirectory(prefix="corrfd-") as folder:
        Path(folder, "segment").write_bytes(segment)
        options = {"key": key, "iv": iv}
        with av.open(f"crypto+file:{folder}/segment", "r", "data", container_options=options) as plain:
            return b"".join(map(bytes, plain.demux()))


def explain_network_error(error: object) -> str:
    """The reason for an error. Its own text is not used, because that may quote a secret."""
    match error:
        case HTTPError(code=401 | 403):
            return REFUSED
        case HTTPError():
            return f"the server answered {error.code} {responses.get(error.code, '')}".rstrip()
        case URLError():
            return explain_network_error(error.reason)
        case SourceError():
            return str(error)
        case ssl.SSLCertVerificationError():
            return (
                f"its certificate is not trusted ({error.verify_message.rstrip('.')}); "
                "to trust a camera's own, set SSL_CERT_FILE to a PEM file that holds it"
            )
        case TimeoutError():
            return SILENT
        case socket.gaierror():
            return "the host cannot be found"
        case OSError(strerror=str(reason)):
            return reason
        case InvalidURL() | ValueError() | str():
            return "an address is not valid; percent-encode any symbols in a user name or password"
        case _:
            return "the server broke the connection off"
