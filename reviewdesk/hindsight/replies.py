"""The parts of Hindsight's replies that are used. Field names are the server's JSON keys."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Raw, Struct

Time = Annotated[datetime, Meta(tz=True)]


class VersionReply(Struct):
    api_version: str


class SuccessReply(Struct):
    success: bool
    operation_id: str | None = None


class BankProfile(Struct):
    bank_id: str


class ListedDocument(Struct):
    id: str
    document_metadata: dict[str, Any] | None = None


class DocumentList(Struct):
    items: list[ListedDocument]
    total: Annotated[int, Meta(ge=0)]


class StoredDocument(Struct):
    created_at: Time
    updated_at: Time
    memory_unit_count: int


class RetainResult(Struct):
    unit_ids_count: int | None = None


class OperationStatus(Struct):
    status: Literal["pending", "processing", "completed", "failed", "cancelled", "not_found"]
    error_message: str | None = None
    result_metadata: RetainResult | None = None
    task_payload: Raw = Raw()


class ListedOperation(Struct):
    id: str
    status: str
    created_at: Time
    updated_at: Time | None = None


class OperationList(Struct):
    operations: list[ListedOperation]


class RecallScores(Struct):
    semantic: float | None = None


class RecalledFact(Struct):
    text: str
    document_id: str | None = None
    scores: RecallScores | None = None

    @property
    def similarity(self) -> float:
        return self.scores.semantic if self.scores and self.scores.semantic else 0.0


class RecallReply(Struct):
    results: list[RecalledFact]


class ReflectSources(Struct):
    memories: list[RecalledFact] | None = None


class ReflectReply(Struct):
    text: str
    based_on: ReflectSources | None = None


class BankErrorReply(Struct):
    detail: str
