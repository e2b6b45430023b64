"""Sizes past which input is refused. All are far above real use."""

MB = 1024 * 1024

DIFF_BYTES = 200 * MB
LINE_BYTES = 10 * MB
FINDINGS_BYTES = 50 * MB
REPLY_BYTES = 10 * MB
ANALYZED_BYTES = 2 * MB  # A larger file is reviewed, but not parsed by ruff or ast-grep.
FINDINGS_COUNT = 50_000
CONTEXT_BYTES = 2 * MB  # From a larger file, a model gets the change without the functions around it.
MODEL_FILE_LINES = 1_000_000  # A larger change is not sent: placing a comment would read all of it.
MODEL_FILE_BYTES = 50 * MB
