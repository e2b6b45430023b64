"""What one review may spend before the user is asked."""

from reviewdesk.config import ModelSettings
from reviewdesk.text import counted


class Budget:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self.requests = 0
        self.dollars = 0.0  # A request under way counts with the most that it can cost.
        self.lifted: bool | None = None  # The user's answer, once they have been asked.

    @property
    def requests_left(self) -> int | None:
        return None if self.lifted else max(0, self._settings.request_limit - self.requests)

    def spend(self, requests: int, dollars: float) -> None:
        self.requests += requests
        self.dollars += dollars

    def refund(self, requests: int, dollars: float) -> None:
        self.spend(-requests, -dollars)

    def passed_by(self, requests: int, dollars: float) -> str | None:
        """The limit that so much more would pass, in words."""
        if self.lifted:
            return None
        if self.requests + requests > self._settings.request_limit:
            return f"the limit of {counted(self._settings.request_limit, 'request')} (model.request_limit)"
        if self.dollars + dollars > self._settings.spending_limit:
            return f"the spending limit of {_money(self._settings.spending_limit)} (model.spending_limit)"
        return None

    def warning(self, requests: int, dollars: float) -> str | None:
        if limit := self.passed_by(requests, dollars):
            price = f" and up to {_money(self.dollars + dollars)}" if dollars else ""
            return f"This review needs {counted(self.requests + requests, 'request')}{price}, past {limit}."
        return None


def _money(dollars: float) -> str:
    return f"${dollars:.4f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"
