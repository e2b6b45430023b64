"""What scripts read."""

import sys


def print_json(value: object) -> None:
    import json

    # Written as it is made, since a large review's pieces take many times the memory of their text.
    json.dump(value, sys.stdout, indent=2)
    print()
