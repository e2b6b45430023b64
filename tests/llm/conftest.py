"""Most of these tests reach the client through a whole review, as users do."""

from tests.sources.model.conftest import groq, review, serve

__all__ = ["groq", "review", "serve"]
