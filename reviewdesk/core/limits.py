"""Sizes past which input is refused. All are far above real use."""

MB = 1024 * 1024

DIFF_BYTES = 200 * MB
LINE_BYTES = 10 * MB
FINDINGS_BYTES = 50 * MB
REPLY_BYTES = 10 * MB
