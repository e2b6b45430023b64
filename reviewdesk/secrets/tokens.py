"""Credentials whose shape gives them away."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewdesk.secrets.secret import CERTAIN, LIKELY, Secret, looks_made_up


class Shape(NamedTuple):
    code: str
    name: str
    cues: tuple[str, ...]  # Every match holds one of these.
    pattern: str  # It starts with plain text, which `re` finds quickly. Its group, if any, is the secret.
    confidence: int = CERTAIN


_NOT_ALL_WORDS = r"(?=[\w-]{0,60}?(?:[0-9]|[a-z][A-Z]|[A-Za-z]{20}))"

SHAPES = (
    Shape("groq-key", "Groq API key", ("gsk_",), r"gsk_[A-Za-z0-9]{20,}"),
    Shape(
        "github-token",
        "GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"g(?:h[pousr]_[A-Za-z0-9]{20,}|ithub_pat_\w{22,})",
    ),
    Shape("gitlab-token", "GitLab token", ("glpat-", "glrt-", "gldt-"), r"gl(?:pat|rt|dt)-[\w-]{20,}"),
    Shape(
        "aws-key",
        "AWS access key",
        ("AKIA", "ASIA"),
        r"A[KS]IA(?<![A-Z0-9]{5})[A-Z0-9]{16,20}(?![A-Za-z0-9])",
    ),
    Shape("anthropic-key", "Anthropic API key", ("sk-ant-",), r"sk-ant-[\w-]{20,}"),
    Shape(
        "openai-key",
        "OpenAI API key",
        ("sk-",),
        rf"sk-(?:(?<![A-Za-z0-9]sk-)|(?<=\\nsk-)){_NOT_ALL_WORDS}[\w-]{{20,}}",
    ),
    Shape("slack-token", "Slack token", ("xox", "xapp-"), r"x(?:ox[abeoprs]|app)-[A-Za-z0-9-]{10,}"),
    Shape("slack-webhook", "Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/[a-z]+/([\w/]{20,})"),
    Shape("discord-webhook", "Discord webhook", ("/api/webhooks/",), r"/api/webhooks/\d{15,20}/([\w-]{50,})"),
    Shape("stripe-key", "Stripe key", ("k_live_",), r"[sr]k_live_[A-Za-z0-9]{10,}"),
    Shape("stripe-key", "Stripe test key", ("k_test_",), r"[sr]k_test_[A-Za-z0-9]{16,}", LIKELY),
    Shape("webhook-secret", "webhook signing secret", ("whsec_",), r"whsec_[A-Za-z0-9+/=]{20,}"),
    Shape("google-key", "Google API key", ("AIza",), r"AIza[\w-]{30,}"),
    Shape("google-token", "Google OAuth secret", ("ya29.", "GOCSPX-"), r"(?:ya29\.|GOCSPX-)[\w-]{20,}"),
    Shape("hindsight-key", "Hindsight API key", ("hsk_",), r"hsk_[A-Za-z0-9]{16}\w*"),
    Shape("huggingface-token", "Hugging Face token", ("hf_",), r"hf_[A-Za-z0-9]{30,}"),
    Shape("npm-token", "npm token", ("npm_",), r"npm_[A-Za-z0-9]{36,}"),
    Shape("pypi-token", "PyPI token", ("pypi-Ag",), r"pypi-Ag[\w-]{40,}"),
    Shape("docker-token", "Docker token", ("dckr_pat_",), r"dckr_pat_[\w-]{20,}"),
    Shape("sendgrid-key", "SendGrid key", ("SG.",), r"SG\.[\w-]{20,24}\.[\w-]{39,}"),
    Shape("shopify-token", "Shopify token", ("shpat_", "shpss_"), r"shp(?:at|ss)_[0-9a-fA-F]{32,}"),
    Shape("digitalocean-token", "DigitalOcean token", ("_v1_",), r"do[opr]_v1_[0-9a-f]{64}"),
    Shape("vault-token", "Vault token", ("hvs.",), r"hvs\.[\w-]{24,}"),
    Shape("xai-key", "xAI API key", ("xai-",), r"xai-[A-Za-z0-9]{40,}"),
    Shape("age-key", "age secret key", ("AGE-SECRET-KEY-1",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    Shape("telegram-token", "Telegram bot token", (":AA",), r":(?<=\d{8}:)(AA[\w-]{33,})"),
    Shape(
        "jwt",
        "JSON web token",
        ("eyJ",),
        r"eyJ(?:(?<![\w-]eyJ)|(?<=%20eyJ)|(?<=\\neyJ))[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
        LIKELY,
    ),
    Shape(
        "bearer-token",
        "bearer token",
        ("earer ", "EARER "),
        rf"(?:earer|EARER) {_NOT_ALL_WORDS}([\w.~+/-]{{11,}}[\w+/]=*)",
        LIKELY,
    ),
)
_BY_CUE = [(cue, shape) for shape in SHAPES for cue in shape.cues]


def find_tokens(text: str) -> Iterator[Secret]:
    for shape in dict.fromkeys(shape for cue, shape in _BY_CUE if cue in text):
        for match in re.finditer(shape.pattern, text, re.ASCII):
            start, end = match.span(match.lastindex or 0)
            confidence = LIKELY if looks_made_up(text[start:end]) else shape.confidence
            yield Secret(start, end, shape.code, shape.name, confidence)
