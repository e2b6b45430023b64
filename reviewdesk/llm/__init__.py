"""Groq, and any other server that speaks OpenAI's chat protocol."""

import sys

# Where Click and Rich are installed, httpx loads its own command line: two thirds of its import time.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
