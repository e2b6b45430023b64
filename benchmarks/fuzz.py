"""Fuzz one of the parsers, guided by coverage. Needs `pip install atheris`.

python -m benchmarks.fuzz NAME [SECONDS]     NAME is what follows fuzz_ in a file here
"""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

import atheris

HANG_SECONDS = 5


def main(name, seconds="600"):
    with atheris.instrument_imports(include=["reviewdesk"]):
        parser = import_module(f"benchmarks.fuzz_{name}")
    corpus = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
    for number, seed in enumerate(parser.SEEDS):
        (corpus / str(number)).write_bytes(seed)
    limits = [f"-max_total_time={seconds}", f"-timeout={HANG_SECONDS}", "-rss_limit_mb=1024"]
    atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={corpus}-", *limits], parser.feed)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
