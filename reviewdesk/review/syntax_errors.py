"""The program that `syntax_check.py` runs: a grammar and texts in, their counts of errors out."""

import json
import sys
from typing import Any

from ast_grep_py import SgRoot

# The parser stands in for a missing token, such as a closing brace, with an empty node.
_ERRORS: Any = {"rule": {"any": [{"kind": "ERROR"}, {"regex": "^$"}]}}
# These grammars read a keyword that has lost its block as a name.
_STRAY: dict[str, Any] = {
    "bash": {"kind": "command_name", "regex": "^(then|elif|else|fi|do|done|esac|[}])$"},
    "ruby": {
        "kind": "identifier",
        "regex": "^(end|else|elsif|when|rescue|ensure)$",
        "not": {"inside": {"kind": "call", "field": "method", "has": {"field": "receiver", "regex": "."}}},
    },
}


def count_errors(grammar: str, text: str) -> int:
    root = SgRoot(text, grammar).root()
    nodes = root.find_all(_ERRORS)
    errors = sum(node.kind() == "ERROR" or not _may_be_empty(node.kind(), node.is_named()) for node in nodes)
    return errors + (len(root.find_all(**_STRAY[grammar])) if grammar in _STRAY else 0)


def _may_be_empty(kind: str, is_named: bool) -> bool:
    return is_named and kind != "block" and "identifier" not in kind


if __name__ == "__main__":
    grammar, *texts = json.load(sys.stdin)
    print(json.dumps([count_errors(grammar, text) for text in texts]))
