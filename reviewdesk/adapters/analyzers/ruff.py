"""Ruff on the Python files of a change, with our choice of rules and none of the repository's settings."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any, NamedTuple

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from reviewdesk.adapters.analyzers import Steps
from reviewdesk.adapters.analyzers.new_code import Excerpt, NewCode, once_per_line, readable
from reviewdesk.adapters.analyzers.program import Program, explained
from reviewdesk.adapters.analyzers.ruff_rules import RULES, SYNTAX, RuffRule
from reviewdesk.core.comment import Finding
from reviewdesk.core.diff import FileDiff
from reviewdesk.core.groups import in_groups
from reviewdesk.core.path_kinds import is_test
from reviewdesk.core.replacement import Replacement, with_fix
from reviewdesk.core.target import Target

_OPTIONS = ("--isolated", "--no-cache", "--exit-zero", "--output-format=json-lines", "--target-version=py314")
# One thread, so that a core is left for the desk, and an allocator that hoards nothing.
_ENVIRONMENT = {"RAYON_NUM_THREADS": "1", "_RJEM_MALLOC_CONF": "narenas:1,tcache:false,dirty_decay_ms:0"}
# What one run is given. Ruff keeps all that it finds until its end, which can be 30 times the code's size.
_RUN_TEXTS, _RUN_CHARACTERS = 64, 100_000
_FILE_WIDE_NOQA = r"(?im)^[ \t]*# ?(?:ruff|flake8): ?noqa[ \t]*$"
# A hunk rarely shows its file's imports, and ruff knows a call only through them.
_USUAL_IMPORTS = "import hashlib, httpx, logging, os, pdb, pickle, requests, ssl, subprocess, time, yaml"


class _Text(NamedTuple):
    code: NewCode
    excerpt: Excerpt


def check(files: Sequence[FileDiff], target: Target) -> Steps:
    files, problems = readable([file for file in files if not file.path.endswith(".pyi")], "ruff")
    yield problems
    with explained("ruff"):
        command = [find_ruff_bin(), "check", *_OPTIONS, f"--select={','.join(RULES)}"]
    # The largest file sets ruff's peak, so it goes first, while the desk is still small.
    if (largest := max(files, key=lambda file: file.size, default=None)) and largest.size > _RUN_CHARACTERS:
        files.sort(key=lambda file: file is not largest)
    codes = (NewCode(file, target.tree) for file in files)
    with closing(Program("ruff", command, _ENVIRONMENT, _RUN_TEXTS)) as ruff:
        for group in in_groups(codes, _RUN_CHARACTERS, lambda code: code.size):
            texts = [_Text(code, excerpt) for code in group for excerpt in _excerpts(code)]
            runs = (texts[start : start + _RUN_TEXTS] for start in range(0, len(texts), _RUN_TEXTS))
            yield once_per_line(finding for run in runs for finding in _lint(ruff, run))


def _excerpts(code: NewCode) -> Iterator[Excerpt]:
    if code.whole:
        text = code.whole.text
        if "noqa" in text and any(re.match(_FILE_WIDE_NOQA, line) for line in code.added.values()):
            text = re.sub(_FILE_WIDE_NOQA, "#", text)  # A change cannot exempt itself.
        yield code.whole._replace(text=text)
        return
    # Each hunk and each run of added lines may be valid by itself. Ruff finds nothing in those that are not.
    for hunk in code.hunks:
        lines = hunk.text.removesuffix("\n").split("\n")
        yield _standing_alone(lines, hunk.first_line)
        for is_added, run in groupby(enumerate(lines, hunk.first_line), lambda line: line[0] in code.added):
            if is_added:
                numbers, texts = zip(*run, strict=True)
                yield _standing_alone(texts, numbers[0])


def _standing_alone(lines: Sequence[str], first_line: int) -> Excerpt:
    """Open the blocks that the lines stand in, and fill the one that they open last."""
    code = [line for line in lines if line.strip() and not line.lstrip().startswith("#")] or [""]
    indents: list[str] = []
    for line in code:
        indent = line[: len(line) - len(line.lstrip())]
        if not indents or len(indent) < len(indents[-1]):
            indents.append(indent)
    openers = [f"{indent}if 1:" for indent in sorted({"", *indents}, key=len)[:-1]]
    last = code[-1].rstrip()
    filling = [last[: len(last) - len(last.lstrip())] + "    ..."] if last.endswith(":") else []
    return Excerpt("\n".join([_USUAL_IMPORTS, *openers, *lines, *filling, ""]), first_line - 1 - len(openers))


def _lint(ruff: Program, texts: Sequence[_Text]) -> Iterator[Finding]:
    with ruff.run([text.excerpt.text for text in texts]) as output:
        by_path = {ruff.path(index): text for index, text in enumerate(texts)}
        for diagnostic in map(json.loads, output):
            if finding := _finding(diagnostic, *by_path[diagnostic["filename"]]):
                yield finding


def _finding(diagnostic: dict[str, Any], code: NewCode, excerpt: Excerpt) -> Finding | None:
    name, shift = diagnostic["code"], excerpt.first_line - 1
    rule = RULES.get(name, SYNTAX)
    number = diagnostic["location"]["row"] + shift
    if not _applies(name, rule, code, excerpt) or number not in code.added:
        return None
    if not re.search(rule.cue, code.added[number]):
        return None
    # Comments keep their ids when lines move, so "from line 12" has to go.
    message = re.sub(r" (?:from|on) line \d+", "", diagnostic["message"]).rstrip(".")
    finding = Finding(
        code.file.path,
        (f"Syntax error: {message}." if rule is SYNTAX else f"{message}. {rule.why}").strip(),
        number,
        quote=code.added[number],
        category=rule.category,
        severity=rule.severity,
        rule_code=name,
    )
    return with_fix(finding, _fix(diagnostic, rule, code.added[number], shift), code.added)


def _applies(name: str, rule: RuffRule, code: NewCode, excerpt: Excerpt) -> bool:
    path = code.file.path
    if rule.needs_whole_file and not excerpt.whole:
        return False
    if rule is SYNTAX:
        return not code.has_conflict  # That has a comment of its own.
    if name in ("F401", "F822") and path.endswith(("__init__.py", "compat.py", "conftest.py")):
        return False  # Such files import for others.
    return rule.in_tests or not is_test(path)


def _fix(diagnostic: dict[str, Any], rule: RuffRule, line: str, shift: int) -> list[Replacement]:
    def replacement(span: dict[str, Any], text: str) -> Replacement:
        start, end = span["location"], span["end_location"]
        return Replacement(start["row"] + shift, start["column"], end["row"] + shift, end["column"], text)

    if rule.rewrite:
        number = diagnostic["location"]["row"] + shift
        text, count = re.subn(*rule.rewrite, line)
        return [Replacement(number, 1, number, None, text)] if count == 1 else []
    fix = diagnostic["fix"]
    is_safe = fix and fix["applicability"] == "safe"
    return [replacement(edit, edit["content"]) for edit in fix["edits"]] if is_safe else []
