"""The sources that need no key: the built-in analyzers, and other tools' findings."""

from collections.abc import Sequence

from reviewdesk.services.ports.source import Source


def analyzer_sources() -> list[Source]:
    from reviewdesk.adapters.analyzers import ANALYZERS

    return [*ANALYZERS]


def findings_source(paths: Sequence[str]) -> Source:
    """Read the files at once, so that a bad one stops the review before anything is spent."""
    from reviewdesk.adapters.findings import FindingsFiles

    return FindingsFiles(paths)
