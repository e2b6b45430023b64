"""Talking to language models: providers, their clients, rate limits and retries. It knows no reviews."""

import sys

# Where Click and Rich are installed, httpx loads its own command line: two thirds of its import time.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
