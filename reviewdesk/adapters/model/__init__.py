"""Groq, and any other server that speaks OpenAI's chat protocol."""
