"""What a fuzzer needs to drive the reading of check output."""

from tests.sources.checks.test_errors import FILES, OUTPUTS, findings

SEEDS = [output.encode() for output in OUTPUTS.values()]


def feed(data: bytes) -> None:
    for finding in findings(data.decode(errors="replace")):
        assert finding.path in ("", *FILES)
        assert finding.message
