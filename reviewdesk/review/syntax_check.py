"""Whether an edit breaks a file's syntax."""

import json
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Callable
from xml.parsers import expat

from reviewdesk.diff.file_types import language_of
from reviewdesk.errors import Unavailable
from reviewdesk.sources.analyzers.ast_grep import GRAMMARS

_TIMEOUT = 10.0
_PASSED_ON = ("HOME", "PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH")  # No token.
# Unlike a bare parse, compiling notices a stray `return`.
_COMPILE = "import json, sys; compile(json.load(sys.stdin), '', 'exec')"


def _python(text: str) -> None:
    """In a process of its own, because compiling holds the interpreter lock, which the desk's keys need."""
    try:
        _run_python("-S", "-W", "ignore", "-c", _COMPILE, data=text)
    except (OSError, subprocess.SubprocessError) as error:
        raise SyntaxError from error


_EXACT_PARSERS: dict[str, Callable[[str], object]] = {
    "Python": _python,
    "JSON": json.loads,
    "TOML": tomllib.loads,
    "XML": lambda text: expat.ParserCreate().Parse(text, True),
}
_SAME_NAME = "Python JSON YAML CSS Ruby PHP Kotlin Scala Swift Lua Elixir Haskell Nix Solidity"
_GRAMMARS = {
    **{language: grammar for language, (_, grammar) in GRAMMARS.items()},
    **{language: language.lower() for language in _SAME_NAME.split()},
    "C++": "cpp",
    "C#": "csharp",
}
_SHEBANG = r"#!.*?\b(python|node|ruby|php|lua|(?:ba|da|k)?sh)[\d.]*\b"
_PROGRAMS = {"python": "Python", "node": "JavaScript", "ruby": "Ruby", "php": "PHP", "lua": "Lua"}


def breaks_syntax(path: str, before: str, after: str) -> bool:
    name = _language_name(path, before)
    if (parse := _EXACT_PARSERS.get(name)) and _parses(parse, before):
        return not _parses(parse, after)
    # These grammars also take JSON with comments, and a newer Python than ours.
    if (grammar := "tsx" if path.endswith(".tsx") else _GRAMMARS.get(name)) is None:
        return False
    try:
        errors_before, errors_after = _count_errors(grammar, before, after)
    except (OSError, subprocess.SubprocessError) as error:
        raise Unavailable(f"Cannot check the syntax of {path}, so it is left alone. Edit by hand.") from error
    # They stumble on some valid code, such as C's macros, so only a new error counts.
    return errors_after > errors_before


def _language_name(path: str, text: str) -> str:
    if language := language_of(path):
        return language.name
    script = re.match(_SHEBANG, text)
    return _PROGRAMS.get(script[1], "Shell") if script else ""


def _count_errors(grammar: str, *texts: str) -> list[int]:
    """In a process of its own, because hostile code can make these parsers hang or crash."""
    program = os.path.join(os.path.dirname(__file__), "syntax_errors.py")
    return list(json.loads(_run_python(program, data=[grammar, *texts])))


def _run_python(*arguments: str, data: object) -> bytes:
    """The program gets `data` as JSON on its standard input."""
    return subprocess.run(
        [sys.executable, "-P", *arguments],
        input=json.dumps(data).encode(),
        capture_output=True,
        env={name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        timeout=_TIMEOUT,
        check=True,
    ).stdout


def _parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        parse(text)
    except (SyntaxError, ValueError, expat.ExpatError, RecursionError, MemoryError):
        return False
    return True
