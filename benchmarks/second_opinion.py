"""The `rewordings` benchmark with a second opinion, which any model or person can give through files.

python -m benchmarks.second_opinion FOLDER --data DIR [--command reviewdesk] [--wait SECONDS]

It writes each request, exactly as the product sends it, to FOLDER/NAME.request.txt. Then it waits until each
has its answer in FOLDER/NAME.answer.txt, and plays the trials again with those. The files hold no labels.
One review asks once, so the trials are reviewed again until nothing is left in doubt.
"""

import argparse
import json
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Self

from benchmarks.learning_bench import COMMAND, Row, measure_rewordings
from reviewdesk.review.second_opinion import INSTRUCTIONS


class FileModel(HTTPServer):
    """It finds nothing in a review, and answers a second opinion from its file, or else with a no."""

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = folder
        self.answer_files: list[Path] = []

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"

    @contextmanager
    def running(self) -> Iterator[Self]:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        with self:
            yield self
            self.shutdown()

    def answer(self, prompt: str) -> str:
        if INSTRUCTIONS not in prompt:
            return '{"comments": []}'
        name = sha256(prompt.encode()).hexdigest()[:8]
        (self.folder / f"{name}.request.txt").write_text(prompt + "\n", encoding="utf-8")
        self.answer_files.append(file := self.folder / f"{name}.answer.txt")
        return file.read_text(encoding="utf-8") if file.exists() else '{"same": []}'


class _Handler(BaseHTTPRequestHandler):
    server: FileModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = self.server.answer("\n\n".join(message["content"] for message in request["messages"]))
        choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": answer}}
        body = json.dumps({"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def play(command: str, data: Path, folder: Path) -> tuple[Row, list[Path]]:
    with FileModel(folder).running() as model:
        result = measure_rewordings(command, data, model.url)
    return result | {"requests": len(model.answer_files)}, model.answer_files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--command", default=COMMAND)
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks.md")
    parser.add_argument("--wait", type=float, default=1800, metavar="SECONDS")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    result, files = play(args.command, args.data, args.folder)
    if missing := [file for file in files if not file.exists()]:
        print("Waiting for:", *missing, sep="\n", file=sys.stderr)
        deadline = time.monotonic() + args.wait
        while not all(file.exists() for file in missing):
            if time.monotonic() > deadline:
                raise SystemExit("Some answers are missing. Write them, and run this again.")
            time.sleep(1)
        result, files = play(args.command, args.data, args.folder)
    if not all(file.exists() for file in files):
        raise SystemExit("The requests changed between the two passes. Run this again.")
    print(json.dumps(result))


if __name__ == "__main__":
    main()
