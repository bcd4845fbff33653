"""A checked TLS connection that FFmpeg can use as a plain one.

On Windows, FFmpeg's own TLS (Schannel) cannot be given a file of trusted certificates.
"""

import select
import socket
import ssl
import threading
from contextlib import suppress
from urllib.parse import urlsplit

_CHUNK_BYTES = 1 << 16  # more than a TLS record holds, so that no decrypted bytes stay behind unseen


def tunnelled_url(url: str, server: ssl.SSLSocket) -> str:
    """Return a URL without TLS, on this computer, whose first connection is relayed to `server`."""
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(server.gettimeout())

    def serve() -> None:
        with suppress(OSError), server:
            with listener:
                client = listener.accept()[0]
            relay(client, server)

    parts = urlsplit(url)
    login, at, _ = parts.netloc.rpartition("@")
    local = f"{login}{at}127.0.0.1:{listener.getsockname()[1]}"
    threading.Thread(target=serve, name="corrfd-tunnel", daemon=True).start()
    return parts._replace(scheme=parts.scheme.removesuffix("s"), netloc=local).geturl()


def relay(plain: socket.socket, secure: ssl.SSLSocket) -> None:
    """Pass bytes both ways until either side hangs up, and then close both."""
    timeout = secure.gettimeout()
    with suppress(OSError), plain, secure:
        while True:
            for sender in select.select([plain, secure], [], [])[0]:
                secure.settimeout(0)  # what has come may be TLS's own message, with no data to wait for
                try:
                    data = sender.recv(_CHUNK_BYTES)
                except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
                    continue
                if not data:
                    return
                secure.settimeout(timeout)
                (secure if sender is plain else plain).sendall(data)
