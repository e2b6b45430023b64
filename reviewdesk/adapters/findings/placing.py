"""Fitting another tool's findings to a target: its paths, its fixes and its rule codes."""

import os
import posixpath
import re
from collections.abc import Sequence
from functools import cache
from urllib.parse import unquote

from reviewdesk.adapters.analyzers.ruff_rules import RULES
from reviewdesk.adapters.findings.reported import Reported
from reviewdesk.core.comment import Finding
from reviewdesk.core.replacement import with_fix
from reviewdesk.core.target import Target

_DEEPEST = 40


def placed(reports: Sequence[Reported], target: Target) -> list[Finding]:
    @cache
    def path_of(written: str) -> str:
        return _path_meant(written, target)

    @cache
    def lines_of(path: str) -> dict[int, str]:
        return {line.new: line.text for file in target.diff.at(path) for line in file.lines() if line.new}

    findings = []
    for finding, fix in reports:
        finding = finding._replace(path=path_of(finding.path))
        if fix:
            lines = lines_of(finding.path)
            # Tools count columns in bytes, characters or UTF-16 units, which agree only on ASCII.
            if all(
                (piece.column, piece.end_column) == (1, None)
                or (lines.get(piece.line, "") + lines.get(piece.end_line, "")).isascii()
                for piece in fix
            ):
                finding = with_fix(finding, fix, lines)
        if not finding.category and (finding.author or "").lower() in ("ruff", "flake8", "pyflakes"):
            rule = RULES.get(finding.rule_code or "")
            finding = finding._replace(category=rule.category, severity=rule.severity) if rule else finding
        findings.append(finding)
    return findings


def _path_meant(written: str, target: Target) -> str:
    if not written or target.diff.at(written):
        return written
    path = unquote(re.sub(r"^file:(//[^/]*)?", "", written)) if written.startswith("file:") else written
    path = posixpath.normpath(path.replace("\\", "/"))
    if re.match(r"/|[A-Za-z]:/", path):
        return _within(path, target) or _by_tail(path, target) or path
    # The tool may have run in the folder that we run in, or have copied the path from a diff's header.
    others = (_within(path, target), re.sub(r"^[ab]/", "", path))
    changed = next((other for other in others if other and target.diff.at(other)), None)
    return changed if changed and not _exists(path, target) else path


def _within(path: str, target: Target) -> str | None:
    """The path from the top of the working tree, if it lies there."""
    if target.root is None or "\0" in path or re.match(r"[A-Za-z]:/", path):
        return None
    folder, name = os.path.split(path)
    relative = os.path.relpath(os.path.join(os.path.realpath(folder), name), os.path.realpath(target.root))
    return None if relative.startswith("../") else relative


def _by_tail(path: str, target: Target) -> str | None:
    """For a path from another machine, such as a CI runner: its longest ending that the repository has."""
    parts = path.strip("/").split("/")[-_DEEPEST:]
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    if not any(target.diff.at(tail) for tail in tails):
        return None
    return next(tail for tail in tails if _exists(tail, target))


def _exists(path: str, target: Target) -> bool:
    return bool(target.diff.at(path)) or target.tree.read(path, "new") is not None
