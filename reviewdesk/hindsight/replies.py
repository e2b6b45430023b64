"""The parts of Hindsight's replies that are used."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Raw, Struct

Time = Annotated[datetime, Meta(tz=True)]


class Version(Struct):
    api_version: str


class Acknowledgement(Struct):
    success: bool
    operation_id: str | None = None


class Profile(Struct):
    bank_id: str


class Listed(Struct):
    id: str
    document_metadata: dict[str, Any] | None = None


class Listing(Struct):
    items: list[Listed]
    total: Annotated[int, Meta(ge=0)]


class Stored(Struct):
    created_at: Time
    updated_at: Time
    memory_unit_count: int


class Outcome(Struct):
    unit_ids_count: int | None = None


class Status(Struct):
    status: Literal["pending", "processing", "completed", "failed", "cancelled", "not_found"]
    error_message: str | None = None
    result_metadata: Outcome | None = None
    task_payload: Raw = Raw()


class Task(Struct):
    id: str
    status: str
    created_at: Time
    updated_at: Time | None = None


class Tasks(Struct):
    operations: list[Task]


class Scores(Struct):
    semantic: float | None = None


class Fact(Struct):
    text: str
    document_id: str | None = None
    scores: Scores | None = None

    @property
    def closeness(self) -> float:
        return self.scores.semantic if self.scores and self.scores.semantic else 0.0


class Recalled(Struct):
    results: list[Fact]


class Grounds(Struct):
    memories: list[Fact] | None = None


class Reflection(Struct):
    text: str
    based_on: Grounds | None = None


class Refusal(Struct):
    detail: str
