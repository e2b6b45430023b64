"""Tokens and cost of real pull requests, routed and with the strong model alone, against a double of Groq.

python -m benchmarks.model_cost FLASK_CLONE --data DIR [--answer-tokens 400]

The double counts 3.5 bytes to a token. No real model runs, so the length of an answer is an assumption.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from tests.doubles.groq import MODELS, GroqDouble
from tests.world import Cli


def spend(clone, commits, answer_tokens, **env):
    total = Counter()
    with GroqDouble() as groq, tempfile.TemporaryDirectory() as home:
        groq.answer = lambda prompt: '{"comments": []}'.ljust(int(answer_tokens * 3.5))
        cli = Cli(clone, REVIEWDESK_HOME=home, **groq.env, **env)
        for commit in commits:
            usage = cli.json("review", commit, "--no-analyzers")["usage"]
            total.update({name: usage[name] for name in ("requests", "prompt_tokens", "cost_usd")})
        total["plain"] = sum(body["model"] == MODELS[1] for body in groq.bodies)
    return total


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("clone")
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks.md")
    parser.add_argument("--answer-tokens", type=int, default=400)
    args = parser.parse_args()
    commits = (args.data / "flask-prs.txt").read_text().split()[1::2]
    routed = spend(args.clone, commits, args.answer_tokens)
    strong = spend(args.clone, commits, args.answer_tokens, REVIEWDESK_MODEL=MODELS[0])
    for name, total in (("routed", routed), ("strong only", strong)):
        print(
            f"{name}: {len(commits)} pull requests, {total['requests']} requests ({total['plain']} plain), "
            f"{total['prompt_tokens']:,} prompt tokens, ${total['cost_usd']:.4f}"
        )
    print(
        f"saving: {1 - routed['cost_usd'] / strong['cost_usd']:.0%}, at {args.answer_tokens} tokens an answer"
    )


if __name__ == "__main__":
    main()
