"""Do made-up passwords, written in the ways that people write them, stay out of the prompt?

python -m benchmarks.secrets_bench [--command reviewdesk] [--forms FILE] [--keep DIR] [--list]

Each form with a § is written once for each shape of password. A form marked `ordinary` holds no secret:
it must not be reported, and the text that it names, if any, must reach the model unmasked.
"""

import argparse
import json
import os
import random
import string
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.world import COMMAND

TESTED_FORMS = Path(__file__).parents[1] / "tests/fixtures/secret_forms.jsonl"


def passwords(rng: random.Random) -> Iterator[str]:
    def letters(count: int, alphabet: str = string.ascii_lowercase) -> str:
        return "".join(rng.choices(alphabet, k=count))

    yield letters(9)
    yield letters(9).title()
    yield letters(12, string.ascii_letters)
    yield letters(12, string.ascii_letters + string.digits)
    yield letters(8).title() + "2024"
    yield letters(8).title() + "!"
    yield f"{letters(4)}_{letters(5)}_{letters(8)}"
    yield f"{letters(4)}-{letters(5)}-{letters(8)}"
    yield f"{letters(2)}7&{letters(8, string.ascii_letters)}9"
    yield letters(32, "0123456789abcdef")


def measure(command: str, forms: Path, folder: Path, show: bool) -> dict[str, int]:
    rng, repo = random.Random(0), folder / "repo"
    files, secret, ordinary = {}, {}, {}
    for number, form in enumerate(map(json.loads, forms.read_text(encoding="utf-8").splitlines())):
        if "ordinary" in form:
            path = f"o{number}/{form['path']}"
            files[path], ordinary[path] = form["text"], form["ordinary"]
            continue
        for shape, password in enumerate(passwords(rng)):
            path = f"s{number}/{shape}/{form['path']}"
            files[path], secret[path] = form["text"].replace("§", password), password[-8:]
    for path, text in files.items():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_text(text, encoding="utf-8")
    subprocess.run(["git", "init", "-q"], cwd=repo, check=True)
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "REVIEWDESK_HOME": str(folder / "state"),
        "GROQ_API_KEY": "unused",
    }

    def review(*args: str) -> str:
        return subprocess.run(
            [command, "review", *args], cwd=repo, env=env, capture_output=True, text=True
        ).stdout

    prompts, comments = review("--dry-run"), json.loads(review("--no-model", "--json"))["comments"]
    reported = {c["path"] for c in comments if "secrets" in (c["source"], *c["twins"])}
    faults = {
        "leaked": [path for path, tail in secret.items() if tail in prompts],
        "unreported": [path for path in secret if path not in reported],
        "ordinary_erased": [path for path, text in ordinary.items() if text and text not in prompts],
        "ordinary_reported": [path for path in ordinary if path in reported],
    }
    if show:
        print(
            *(f"{fault}: {path}: {files[path]!r}" for fault, paths in faults.items() for path in paths),
            sep="\n",
        )
    return {"secrets": len(secret), "ordinary": len(ordinary)} | {
        fault: len(paths) for fault, paths in faults.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--command", default=COMMAND)
    parser.add_argument("--forms", type=Path, default=TESTED_FORMS, help="default: those of the tests")
    parser.add_argument(
        "--keep", type=Path, help="leave the files in DIR/repo, to run another scanner on them"
    )
    parser.add_argument("--list", action="store_true", help="print each fault")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(args.command, args.forms, (args.keep or Path(folder)).resolve(), args.list)))


if __name__ == "__main__":
    main()
