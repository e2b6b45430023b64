"""Noticing that a request did not fit the model's context window, when only the token counts say so."""

import re

from reviewdesk.core.model.chat import Allowance, Ask, Completion, Refusal, tokens_in

_SMALLEST_WINDOW = 1000  # A count that points to a smaller one is wrong, not a sign.
_USUAL_WINDOWS = (1024, 2048, 4096, 8192, 16_384)
_FAR_BELOW = 0.7
# What tokenizers split text into before they start. Hardly any token spans two of these.
_PIECE = r"[^\w\n]?[^\W\d]+|\d{1,3}| ?[^\s\w]+\n*|\s+"


def overflow(ask: Ask, answer: Completion, may_cut_prompt: bool) -> Refusal | None:
    """A refusal in place of an answer that must not be used."""
    if not answer.is_counted:
        return None
    read, written = answer.prompt_tokens, answer.completion_tokens
    if may_cut_prompt and (window := _window_that_cut(ask.text, read)):
        text, counted = f"{ask.model} read only {read:,} tokens of the request.", 0
    elif answer.cut_off and 0 < written < ask.answer_tokens * 0.9 and read + written >= _SMALLEST_WINDOW:
        window, counted = read + written, read + ask.answer_tokens
        text = f"{ask.model} ran out of room after {window:,} tokens."
    else:
        return None
    advice = "Give it a larger context."
    return Refusal("too large", f"{text} {advice}", 0, Allowance(context=window), counted, unused=answer)


def _window_that_cut(prompt: str, read: int) -> int:
    """Zero if all was read. Ollama keeps a window's worth of a long prompt, or half of that and a little."""
    by_size = tokens_in(prompt)
    usual = next((size for size in _USUAL_WINDOWS if -2 <= read - size <= 3), 0)
    if read < _SMALLEST_WINDOW / 2 or not (usual or read < by_size * _FAR_BELOW):
        return 0
    # Size says too much of padded text and too little of dense text; pieces err the other way.
    least, most = sorted((by_size, len(re.findall(_PIECE, prompt))))
    if usual and read - usual >= 2 and least > read * 1.2:
        return usual * 2
    if usual > _USUAL_WINDOWS[0] and most > read:  # The smallest is only ever seen as a half.
        return usual
    return read if read < least * _FAR_BELOW and most > _SMALLEST_WINDOW else 0
