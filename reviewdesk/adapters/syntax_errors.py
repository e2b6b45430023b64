"""The program that `syntax.py` runs: a grammar and texts in, their counts of errors out."""

import json
import sys
from typing import Any

from ast_grep_py import SgRoot

# The parser stands in for a missing token, such as a closing brace, with an empty node.
_ERRORS: Any = {"rule": {"any": [{"kind": "ERROR"}, {"regex": "^$"}]}}


def count_errors(grammar: str, text: str) -> int:
    nodes = SgRoot(text, grammar).root().find_all(_ERRORS)
    return sum(node.kind() == "ERROR" or not _may_be_empty(node.kind(), node.is_named()) for node in nodes)


def _may_be_empty(kind: str, is_named: bool) -> bool:
    return is_named and kind != "block" and "identifier" not in kind


if __name__ == "__main__":
    grammar, *texts = json.load(sys.stdin)
    print(json.dumps([count_errors(grammar, text) for text in texts]))
