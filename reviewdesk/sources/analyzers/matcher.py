"""The program that `ast_grep.py` runs: texts and rules in, matches out, both as JSON."""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any

from ast_grep_py import SgNode, SgRoot


def matches(grammar: str, text: str, rules: list[tuple[Any, str | None]]) -> Iterator[tuple[object, ...]]:
    root = SgRoot(text, grammar).root()
    for index, (config, fix) in enumerate(rules):
        for node in root.find_all(config):
            if node.find(kind="ERROR") is None:
                span = node.range()
                fixed = fix and _filled(fix, node)
                yield index, span.start.line, span.start.column, span.end.line, span.end.column, fixed


def _filled(template: str, node: SgNode) -> str:
    return re.sub(r"\$([A-Z]+)", lambda name: node[name[1]].text(), template)


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as request:
        for job in json.load(request):
            print(json.dumps(list(matches(*job))))
