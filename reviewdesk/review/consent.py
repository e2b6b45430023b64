"""Asking once before a team's code goes to another machine."""

import asyncio
from collections.abc import Collection

from reviewdesk.events import Confirm
from reviewdesk.llm.hosts import host_of, is_this_machine
from reviewdesk.llm.presets import PRESETS
from reviewdesk.store.teams import AllowedHosts


class Consent:
    def __init__(self, team: str, allowed: AllowedHosts, named: Collection[str], confirm: Confirm) -> None:
        self._team = team
        self._allowed = allowed
        self._named = {host_of(name) for name in named}
        self._confirm = confirm
        self._answers: dict[str, asyncio.Future[bool]] = {}

    async def may_send(self, url: str) -> bool:
        host = host_of(url)
        if is_this_machine(host) or host in self._allowed.hosts():
            return True
        if host not in self._answers:
            self._answers[host] = asyncio.ensure_future(self._ask(host))
        # One caller's timeout must not withdraw the question from the others.
        return await asyncio.shield(self._answers[host])

    def forget_refusals(self) -> None:
        """A no lasts for one review, so that a reload asks again."""
        self._answers = {host: answer for host, answer in self._answers.items() if not answer.done()}

    async def _ask(self, host: str) -> bool:
        agent = PRESETS.get(host)
        where = f"{agent.name}, and so to its model's server" if agent and agent.is_agent else host
        question = f"Send code from {self._team} to {where}? Secrets are masked first. A yes is remembered."
        agreed = host in self._named or await self._confirm(question)
        if agreed:
            self._allowed.add(host)
        return agreed
