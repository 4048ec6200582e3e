"""A Hugging Face hub on loopback, with a second server as its storage, and ways to make both misbehave."""

import contextlib
import hashlib
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

MODEL = "owner/model"


@dataclass
class Request:
    server: str
    method: str
    path: str
    token: str | None
    range: str | None


class MockHub:
    def __init__(self, files):
        self.commit = "1" * 40
        self.commits = {self.commit: files}
        self.requests = []
        self.refusals = []  # (status, error code) for the next requests.
        self.headers = {}  # These replace the hub's own.
        self.faults = []  # For the next downloads from storage: "drop", "stall", "no range", "bad range", ...
        self.stalled = threading.Event()
        self.released = threading.Event()
        self.servers = [self._serve("hub", self._resolve), self._serve("storage", self._deliver)]
        self.endpoint, self.storage = (f"http://127.0.0.1:{server.server_port}" for server in self.servers)

    def close(self):
        self.released.set()
        while self.servers:
            server = self.servers.pop()
            server.shutdown()
            server.server_close()

    def downloads(self):
        return [request for request in self.requests if request.server == "storage"]

    def _serve(self, name, respond):
        requests = self.requests

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                token, span = self.headers["Authorization"], self.headers["Range"]
                requests.append(Request(name, self.command, self.path, token, span))
                with contextlib.suppress(ConnectionError):
                    respond(self)

            do_HEAD = do_GET  # noqa: N815

            def reply(self, status, headers, body=b""):
                self.send_response(status)
                for key, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(key, value)
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    def _resolve(self, handler):
        if self.refusals:
            status, code = self.refusals.pop(0)
            return handler.reply(status, {"X-Error-Code": code}, b"an error page")
        second_hop = handler.path.startswith("/api/resolve-cache")
        model, _, rest = unquote(handler.path.removeprefix("/api/resolve-cache")).partition("/resolve/")
        revision, _, name = rest.partition("/")
        commit = self.commit if revision == "main" else revision
        if model != f"/{MODEL}":
            return handler.reply(401, {"X-Error-Code": "RepoNotFound"})
        if commit not in self.commits:
            return handler.reply(404, {"X-Error-Code": "RevisionNotFound"})
        if name not in self.commits[commit]:
            return handler.reply(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})

        contents = self.commits[commit][name]
        etag = f'"{hashlib.sha256(contents).hexdigest()}"'
        if second_hop:
            return handler.reply(200, {"X-Repo-Commit": commit, "ETag": etag}, contents)
        # As on the real hub: large files go to another host, small ones to another path.
        headers = {"X-Repo-Commit": commit, "X-Linked-Etag": etag}
        if name.endswith(".safetensors"):
            headers |= {"X-Linked-Size": len(contents), "Location": f"{self.storage}/{commit}/{quote(name)}"}
        else:
            headers |= {"Location": f"/api/resolve-cache{handler.path}"}
        return handler.reply(307, headers | self.headers, b"redirecting")

    def _deliver(self, handler):
        _, commit, name = unquote(handler.path).split("/", 2)
        contents = self.commits[commit][name]
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, int):
            return handler.reply(fault, {}, b"an error page")
        status, headers, first = 200, {}, 0
        if handler.headers["Range"] and fault != "no range":
            first = 1 if fault == "bad range" else int(handler.headers["Range"][len("bytes=") : -1])
            status, headers = 206, {"Content-Range": f"bytes {first}-{len(contents) - 1}/{len(contents)}"}
        body = contents[first:] + (b"more" if fault == "too long" else b"")
        half = len(body) // 2
        handler.reply(
            status, headers | {"Content-Length": half if fault == "short" else len(body)}, body[:half]
        )
        if fault == "stall":
            self.stalled.set()
            self.released.wait(30)
        if fault not in ("drop", "short"):
            handler.wfile.write(body[half:])
