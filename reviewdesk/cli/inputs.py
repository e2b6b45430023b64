"""Reading a file that the user named, or standard input."""

import sys

from reviewdesk.errors import BadInput
from reviewdesk.limits import MB


def read_input(name: str, most: int) -> bytes:
    label = "standard input" if name == "-" else name
    try:
        with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
            if file.isatty():
                print("Reading from the terminal. End with ctrl+d.", file=sys.stderr)
            data = file.read(most + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {label}: {error.strerror}. Check its name and permissions.") from error
    if len(data) > most:
        raise BadInput(f"There is more than {most // MB} MB in {label}. Split it between lines.")
    return data


def complain_about(faults: list[str], shown: int = 20) -> None:
    """Name the lines that could not be used."""
    from reviewdesk.secrets import mask_with_env
    from reviewdesk.text import one_line

    for fault in faults[:shown]:
        print(f"reviewdesk: {one_line(mask_with_env(fault))}", file=sys.stderr)
    if len(faults) > shown:
        print(f"reviewdesk: and {len(faults) - shown:,} more lines.", file=sys.stderr)
