"""Which of the user's files a tool meant."""

import posixpath
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from reviewdesk.diff.target import Target
from reviewdesk.sources.checks.failure import Failure, Frame

_INSTALLED = frozenset({"node_modules", "site-packages", "dist-packages", "vendor", "third_party", ".venv"})
_RIVALS = 50  # Files of one name that are read to tell them apart.


class Spot(NamedTuple):
    path: str
    line: int | None


class Places:
    def __init__(self, target: Target, files: Iterable[str], folder: str, command: str, output: str) -> None:
        """`folder` is where the command began, below the root."""
        self._target = target
        self._folder = folder
        # Folders that the command changed to, or that make entered.
        entered = re.findall(r"(?:\bcd|\s-C|--prefix|--manifest-path)[\s=]+[\"']?([^\s;&|\"']+)", command)
        entered += re.findall(r"Entering directory .([^\s']+)", output)
        self._entered = {name for folder in entered for name in folder.split("/")}
        self._texts: dict[str, list[str]] = {}
        self._by_name: dict[str, list[str]] = {}
        for path in dict.fromkeys([*files, *(file.path for file in target.diff.files)]):
            if _INSTALLED.isdisjoint(path.split("/")):
                self._by_name.setdefault(posixpath.basename(path), []).append(path)

    def deepest(self, failure: Failure) -> Spot | None:
        """The deepest frame that is in the user's own code."""
        for frame in dict.fromkeys(failure.frames):
            named = sorted(self._named(frame), key=lambda path: self._likelihood(path, frame), reverse=True)
            fitting = [path for path in named[:_RIVALS] if self._fits(path, frame)]
            if fitting:
                return Spot(max(fitting, key=lambda path: self._quoted(path, frame, failure)), frame.line)
        return None

    def _named(self, frame: Frame) -> Collection[str]:
        path = posixpath.normpath(frame.path.replace("\\", "/"))
        namesakes = self._by_name.get(posixpath.basename(path), ())
        if path.startswith("/"):
            return [own for own in namesakes if posixpath.join(self._target.root or "", own) == path]
        # The command may have changed folder, so any file that ends like this could be meant.
        tail = "/" + re.sub(r"^(\.\./)+", "", path)
        return [own for own in namesakes if f"/{own}".endswith(tail)]

    def _likelihood(self, path: str, frame: Frame) -> tuple[int, ...]:
        written = posixpath.normpath(frame.path)
        entered = path.removesuffix(written).strip("/")
        inside_out = [name.split("/")[::-1] for name in (entered, frame.within)]
        return (
            len(posixpath.commonprefix(inside_out)) if frame.within else 0,
            frame.within.endswith(f"/{entered}"),
            bool(entered) and posixpath.basename(entered) in self._entered,
            path == posixpath.normpath(posixpath.join(self._folder, written)) and frame.package is None,
            bool(self._target.diff.at(path)),
        )

    def _fits(self, path: str, frame: Frame) -> bool:
        lines = self._lines(path)
        if frame.package is not None:  # A library's Main.java is not the user's.
            declared = re.search(r"(?m)^[ \t\ufeff]*package\s+([\w.]+)", "\n".join(lines[:200]))
            if frame.package != (declared[1] if declared else ""):
                return False
        return not lines or (frame.line or 0) <= len(lines)

    def _quoted(self, path: str, frame: Frame, failure: Failure) -> bool:
        code = "".join(self._lines(path)[(frame.line or 1) - 1 :][:1]).strip()
        return len(code) > 3 and code in failure.excerpt

    def _lines(self, path: str) -> list[str]:
        if path not in self._texts:
            text = self._target.tree.read(path, "new")
            self._texts[path] = text.split("\n") if text else []
        return self._texts[path]
