"""Network cameras for tests, on loopback."""

import base64
import hashlib
import re
import shutil
import signal
import socket
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import parse_http_list, parse_keqv_list

import cv2
import pytest

from corrfd.sources.tunnel import relay
from media import numbered, write_video

USER, PASSWORD = "admin", "hunter2"


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def self_signed(path, names):
    """A certificate such as a camera makes for itself, with its key beside it."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=camera -addext"
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run([*request.split(), f"subjectAltName={names}", *files], check=True, capture_output=True)
    return path


def behind_tls(url, certificate):
    """The URL at which one connection reaches a local server through TLS."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    listener, port = socket.create_server(("127.0.0.1", 0)), urlsplit(url).port

    def serve():
        with listener:
            secure = context.wrap_socket(listener.accept()[0], server_side=True)
        relay(socket.create_connection(("127.0.0.1", port)), secure)

    url = url.replace("://", "s://").replace(f":{port}/", f":{listener.getsockname()[1]}/")
    threading.Thread(target=serve, daemon=True).start()
    return url


def serve_hls(camera, folder, **options):
    """Serve 36 numbered frames in three segments, and return the URL of their playlist."""
    folder = folder / "hls"
    folder.mkdir()
    write_video(
        (folder / "a.m3u8").as_posix(),
        36,
        container_options={"hls_time": "0.48", "hls_list_size": "0", **options},
    )
    for path in folder.iterdir():
        camera.serve(f"/{path.name}", path.read_bytes().replace(f"file:{folder.as_posix()}/".encode(), b""))
    return camera.url.replace("/live", "/a.m3u8")


class HttpCamera(ThreadingHTTPServer):
    """Serves MJPEG at /live, and `files` by their paths, to those who log in.

    A file is its bytes, the URL to redirect to, or a function whose iterable is sent as chunks.
    """

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = (
            f"{'https' if certificate else 'http'}://{USER}:{PASSWORD}@127.0.0.1:{self.server_port}/live"
        )
        self.picture, self.files = numbered, {}
        self.sent = self.requests = 0
        self.up, self.stalled = True, False
        self.digest = self.ranges = False
        self.logins = []
        self._thread = threading.Thread(target=self.serve_forever, args=[0.01])
        self._thread.start()

    def serve(self, path, file):
        self.files[path] = file
        return self.url.replace("/live", path)

    def drop(self):
        self.up = False

    def stall(self):
        self.stalled = True

    def resume(self):
        self.up, self.stalled = True, False

    def handle_error(self, request, client_address):
        """Clients hang up."""

    def __exit__(self, *exception):
        self.drop()
        self.shutdown()
        self.server_close()
        self._thread.join()


class _Handler(BaseHTTPRequestHandler):
    def parse_request(self):
        self.server.requests += 1
        return super().parse_request()

    def do_GET(self):
        camera = self.server
        if not self.is_logged_in():
            challenge = 'Digest realm="camera", nonce="1", qop="auth"' if camera.digest else "Basic"
            return self.begin(401, {"WWW-Authenticate": challenge})
        if self.path in camera.files:
            return self.send_file(camera.files[self.path])
        if self.path != "/live" or not camera.up:
            return self.begin(404 if camera.up else 503, {})
        self.begin(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        while camera.up:
            if not camera.stalled:
                jpeg = cv2.imencode(".jpg", camera.picture(camera.sent))[1].tobytes()
                self.wfile.write(
                    b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
                    % (len(jpeg), jpeg)
                )
                camera.sent += 1
            time.sleep(0.02)

    def is_logged_in(self):
        login = self.headers["Authorization"]
        if login:
            self.server.logins.append(login)
        if not (login and self.server.digest):
            return login == "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()

        def md5(*parts):
            return hashlib.md5(":".join(parts).encode()).hexdigest()

        given = parse_keqv_list(parse_http_list(login.removeprefix("Digest ")))
        secret, request = md5(USER, "camera", PASSWORD), md5("GET", self.path)
        return given["response"] == md5(secret, "1", given["nc"], given["cnonce"], "auth", request)

    def send_file(self, file):
        if isinstance(file, str):
            return self.begin(302, {"Location": file})
        if callable(file):
            self.protocol_version = "HTTP/1.1"
            self.begin(200, {"Transfer-Encoding": "chunked"})
            for chunk in filter(None, file()):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            return self.wfile.write(b"0\r\n\r\n")
        start = int(re.search(r"\d+", self.headers["Range"])[0]) if self.server.ranges else 0
        part = {"Content-Range": f"bytes {start}-{len(file) - 1}/{len(file)}"} if self.server.ranges else {}
        self.begin(206 if part else 200, {"Content-Length": len(file) - start, **part})
        self.wfile.write(file[start:])

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class RtspCamera:
    """Plays a Matroska file, as a live stream if the file does not state its length."""

    def __init__(self, video):
        self._video, self._port, self._process = video, 0, None
        self.resume()
        self.url = f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{self._port}/live"

    def drop(self):
        self._process.kill()
        self._process.communicate()
        self._process = None

    def stall(self):
        self._process.send_signal(signal.SIGSTOP)

    def resume(self):
        if self._process:
            return self._process.send_signal(signal.SIGCONT)
        command = [
            "/usr/bin/python3",
            Path(__file__).with_name("rtsp_server.py"),
            str(self._port),
            USER,
            PASSWORD,
        ]
        if not Path(command[0]).exists():
            pytest.skip("needs GStreamer's RTSP server under the system's Python")
        self._process = subprocess.Popen(
            [*command, self._video], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        port = self._process.stdout.readline()
        if not port:
            self.drop()
            pytest.skip("needs GStreamer's RTSP server; .ci/run names the packages")
        self._port = int(port)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self._process:
            self.drop()
