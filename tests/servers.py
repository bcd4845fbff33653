"""Network cameras for tests, on loopback."""

import base64
import shutil
import signal
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import pytest

from media import numbered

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


class HttpCamera(ThreadingHTTPServer):
    """Serves MJPEG at /live, and `files` by their paths, to those who log in."""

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
        self._thread = threading.Thread(target=self.serve_forever, args=[0.01])
        self._thread.start()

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
        if (
            self.headers["Authorization"]
            != "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        ):
            return self.begin(401, {"WWW-Authenticate": 'Basic realm="camera"'})
        if self.path in camera.files:
            self.begin(200, {"Content-Length": len(camera.files[self.path])})
            return self.wfile.write(camera.files[self.path])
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
