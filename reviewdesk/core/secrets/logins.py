"""Passwords inside addresses, headers and command lines."""

import re
from collections.abc import Iterator

from reviewdesk.core.secrets.secret import Secret, confidence_in, stands_in

_WORD = r"""[^\s"'`]"""
_NAME = r"""[^\s"'`:/@]"""

# A cue in small letters, and a pattern whose group is the password.
_LOGINS = (
    # A password may hold "@" and "/" itself, but "host:8080/@user" is a port and a path.
    ("://", rf"://[^\s\"'`:/]{{0,100}}+:(?!\d{{1,5}}[/?])((?:(?!://){_WORD}){{1,200}})@"),
    ("@tcp(", rf":({_NAME}{{1,200}}+)@tcp\("),
    ("curl ", rf"curl [^\n]{{0,300}}?(?<= )(?:-u|--user)[ =]?[\"']?{_NAME}{{1,100}}+:({_WORD}{{1,200}}+)"),
    ("mysql", rf"mysql\w{{0,8}} (?:[^\n|;&]{{0,200}}? )?-p[\"']?({_WORD}{{3,200}}+)"),
    ("docker login", rf"docker login (?:[^\n|;&]{{0,200}}? )?-p [\"']?({_WORD}{{1,200}}+)"),
    ("sshpass", rf"sshpass -p ?[\"']?({_WORD}{{1,200}}+)"),
    ("identified by", r"""(?i)identified by ["']([^\n"']{1,200}+)"""),
    ("authorization", r"(?i)authorization\W{1,6}(?:basic|token|bearer) ([\w+/.~-]{8,}+=*)"),
    ("sig=", r"sig=(?<=[?&]sig=)([\w%+/]{30,}+=*)"),
    ("auth", r"""uth(?: ?= ?)?\( ?["'][^\n"']{1,100}+["'], ?["']([^\n"']{1,200}+)["'] ?\)"""),
)


def find_logins(text: str, lowered: str) -> Iterator[Secret]:
    for cue, pattern in _LOGINS:
        if cue in lowered:
            for match in re.finditer(pattern, text):
                if not stands_in(match[1]):
                    yield Secret(*match.span(1), "password", "password", confidence_in(match[1]))
