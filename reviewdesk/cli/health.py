"""What `doctor` checks: each part that a review depends on. Only what the user configured is contacted."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import Awaitable
from typing import Literal, NamedTuple

from reviewdesk.background import in_thread
from reviewdesk.config import Config
from reviewdesk.errors import DeskError, Unavailable
from reviewdesk.forge.registry import check_forges
from reviewdesk.hindsight.memory import always_allow, open_memory
from reviewdesk.llm.assistant import check_model, open_assistant
from reviewdesk.llm.offers import how_to_add_model
from reviewdesk.review.teams import current_person, current_team
from reviewdesk.secrets import mask_with_env
from reviewdesk.sources.registry import ANALYZERS
from reviewdesk.store.files import replace_file
from reviewdesk.store.log.log import open_log
from reviewdesk.text import counted

_OLDEST_GIT = (2, 31)
_TIMEOUT_SECONDS = 20


class Diagnosis(NamedTuple):
    part: str
    state: Literal["ok", "off", "failed"]
    text: str


class NotSet(Exception):
    """The part is optional, and the message says how to turn it on."""


async def examine(config: Config, named_team: str | None) -> list[Diagnosis]:
    team = current_team(config, named_team)
    checks = {
        "git": in_thread(_git),
        "home": in_thread(_home, config),
        "team": in_thread(_team, config, team),
        "analyzers": in_thread(lambda: ", ".join(source.name for source in ANALYZERS)),
        "model": _model(config),
        "memory": _memory(config, team),
        "github": in_thread(check_forges, config),
    }
    return await asyncio.gather(*(_diagnose(part, check) for part, check in checks.items()))


async def _diagnose(part: str, check: Awaitable[str]) -> Diagnosis:
    try:
        # A model may take minutes to load, and its client keeps to model.timeout.
        timeout = None if part == "model" else _TIMEOUT_SECONDS
        return Diagnosis(part, "ok", mask_with_env(await asyncio.wait_for(check, timeout)))
    except NotSet as advice:
        return Diagnosis(part, "off", str(advice))
    except DeskError as error:
        return Diagnosis(part, "failed", mask_with_env(str(error)))
    except TimeoutError:
        return Diagnosis(
            part, "failed", f"No answer in {_TIMEOUT_SECONDS} seconds. Check its address and the network."
        )


def _git() -> str:
    needed = "Install git {}.{} or newer.".format(*_OLDEST_GIT)
    if not shutil.which("git"):
        raise Unavailable(f"Not found. {needed}")
    version = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        raise Unavailable(f"This is {version}. {needed}")
    return version


def _home(config: Config) -> str:
    replace_file(probe := os.path.join(config.home, ".writable"), b"")
    os.unlink(probe)
    return (
        f"{config.home}; settings {'are in' if os.path.exists(config.file) else 'would go in'} {config.file}"
    )


def _team(config: Config, team: str) -> str:
    log = open_log(config, team)
    text = f"{team}, as {current_person()}; {counted(len(log.rules()), 'rule')}"
    if damaged := log.damaged_lines():
        raise Unavailable(
            f"{text}; {counted(damaged, 'damaged line')} in {log.path}. All the others still count."
        )
    return text


async def _model(config: Config) -> str:
    if open_assistant(config) is None:
        raise NotSet(f"None. {how_to_add_model()}")
    return await check_model(config)


async def _memory(config: Config, team: str) -> str:
    if not config.memory.url:
        raise NotSet("Decisions are remembered locally. Set HINDSIGHT_API_URL to share them with a team.")
    memory = open_memory(config, team, open_log(config, team), always_allow)
    try:
        return await memory.check()
    finally:
        await memory.aclose()
