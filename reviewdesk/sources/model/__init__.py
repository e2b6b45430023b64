"""The model as a source: prompts, routing and cached answers."""
