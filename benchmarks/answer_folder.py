"""A model server whose answers come from files, for a model that has no API within reach.

Each request is written to NAME.request.txt, and is answered once NAME.answer.txt stands beside it.
NAME holds a hash of the request, so a run that is started again reuses the answers that it has.
"""

import json
import math
import threading
import time
from contextlib import suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BYTES_PER_TOKEN = 3.5
_SETTLED = 1.0  # Seconds without a write, after which an answer file counts as whole.


class AnswerFolder(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def url(self, case):
        return f"http://127.0.0.1:{self.server_port}/{case}/v1"

    def answer(self, case, body):
        parts = [f"===== {message['role']} =====\n{message['content']}" for message in body["messages"]]
        if form := body.get("response_format"):
            parts.append(f"===== response format =====\n{json.dumps(form)}")
        text = "\n\n".join(parts) + "\n"
        name = f"{case}.{sha256(text.encode()).hexdigest()[:8]}"
        (self.folder / f"{name}.request.txt").write_text(text)
        file = self.folder / f"{name}.answer.txt"
        while not (file.exists() and file.stat().st_size and time.time() - file.stat().st_mtime > _SETTLED):
            time.sleep(0.5)
        return file.read_text()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = self.server.answer(self.path.split("/")[1], body)
        prompt = "\n\n".join(message["content"] for message in body["messages"])
        choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": answer}}
        usage = {"prompt_tokens": _tokens(prompt), "completion_tokens": _tokens(answer)}
        self._reply(200, {"choices": [choice], "usage": usage})

    def do_GET(self):
        self._reply(404, {"error": {"message": "Not found"}})

    def _reply(self, status, payload):
        data = json.dumps(payload).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *args):
        pass


def _tokens(text):
    return math.ceil(len(text.encode()) / BYTES_PER_TOKEN)
