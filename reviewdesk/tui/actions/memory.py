"""The memory screen."""

from reviewdesk.tui.app import Desk
from reviewdesk.tui.memory.screen import MemoryScreen


async def show(desk: Desk) -> None:
    await desk.ask(MemoryScreen(desk, desk.review))
