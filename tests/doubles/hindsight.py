"""Hindsight on loopback, with the habits of the real server that the live tests run against.

Retains are queued, a repeated operation id is ignored, a document appears only when its operation completes,
and the queue keeps a copy of what it was sent. Meaning is approximated by shared words.
"""

import math
import re
import uuid
from collections import Counter
from datetime import UTC, datetime

from tests.doubles.server import Double, Response

NOT_FOUND = Response(404, {"detail": "Not found"})


class Bank:
    def __init__(self):
        self.settings = {}
        self.documents = {}  # Oldest first.
        self.operations = {}


class HindsightDouble(Double):
    def __init__(self, key=None):
        super().__init__()
        self.key = key
        self.banks = {}
        self.paused = False  # Whether operations stay pending until `work` is called.
        self.failing = None  # The error that operations end in.
        self.extracts = True  # Whether stored text can be recalled.
        self.reflection = None  # Without one, the server has no language model.
        self.unrelated = 0.0  # The cosine of unrelated texts, which depends on the embedding model.
        self.faults = {}  # A route's name to what happens instead of it.
        self.faults_after = {}  # A route's name to what happens, once, after it has taken effect.
        self.stored = Counter()  # How often each document was written.

    @property
    def bank(self):
        [bank] = self.banks.values()
        return bank

    def work(self):
        for bank in self.banks.values():
            for operation in bank.operations.values():
                if operation["status"] == "pending":
                    self._finish(bank, operation)

    def respond(self, request):
        if request.path == "/version":
            return Response(200, {"api_version": "1.1.0"})
        if self.key and request.headers.get("authorization") != f"Bearer {self.key}":
            return Response(401, {"detail": f"Invalid key: {request.headers.get('authorization')}"})
        for method, pattern, name in ROUTES:
            found = re.fullmatch(f"/v1/default/banks/([^/]+){pattern}", request.path)
            if found and method == request.method:
                if name in self.faults:
                    return self.faults[name]
                with self.lock:
                    if name in ("create", "retain"):
                        self.banks.setdefault(found[1], Bank())
                    if found[1] not in self.banks:
                        return Response(200, {"status": "not_found"}) if name == "status" else NOT_FOUND
                    reply = getattr(self, f"_{name}")(self.banks[found[1]], request, *found.groups()[1:])
                reply = reply if isinstance(reply, Response) else Response(200, reply)
                return self.faults_after.pop(name, reply)
        return NOT_FOUND

    def _create(self, bank, request):
        bank.settings |= request.json
        return {"bank_id": request.path.rpartition("/")[2]}

    def _drop(self, bank, request):
        del self.banks[request.path.rpartition("/")[2]]
        return {"success": True}

    def _retain(self, bank, request):
        items, key = request.json["items"], request.json.get("operation_id") or str(uuid.uuid4())
        texts = [item["content"].strip() for item in items]
        values = [value for item in items for value in item["metadata"].values()]
        if not (request.json["async"] and all(texts) and all(isinstance(value, str) for value in values)):
            return Response(422, {"detail": [{"msg": "Invalid item"}]})
        operation = {
            "id": key,
            "status": "pending",
            "created_at": _now(),
            "task_payload": {"contents": items},
        }
        bank.operations.setdefault(key, operation)
        if not self.paused:
            self.work()
        return {"success": True, "async": True, "operation_id": key}

    def _finish(self, bank, operation):
        items = () if self.failing else operation["task_payload"]["contents"]
        for item in items:
            key = item["document_id"]
            created = bank.documents.pop(key, {}).get("created_at", _now())
            times = {"created_at": created, "updated_at": _now()}
            bank.documents[key] = item | times | {"memory_unit_count": int(self.extracts)}
            self.stored[key] += 1
        operation["status"] = "failed" if self.failing else "completed"
        operation["error_message"] = self.failing
        operation["result_metadata"] = {"unit_ids_count": len(items) * self.extracts}
        operation["updated_at"] = _now()

    def _status(self, bank, request, key):
        status = dict(bank.operations.get(key, {"status": "not_found"}))
        return status | ({} if request.query.get("include_payload") == "true" else {"task_payload": None})

    def _tasks(self, bank, request):
        tasks = [task | {"task_payload": None} for task in reversed(bank.operations.values())]
        return {"operations": _page(tasks, request)}

    def _drop_task(self, bank, request, key):
        return {"success": True} if bank.operations.pop(key, None) else NOT_FOUND

    def _list(self, bank, request):
        listed = _page(list(reversed(bank.documents.items())), request)
        items = [{"id": key, "document_metadata": document.get("metadata")} for key, document in listed]
        return {"items": items, "total": len(bank.documents)}

    def _get(self, bank, request, key):
        return bank.documents.get(key, NOT_FOUND)

    def _delete(self, bank, request, key):
        return {"success": True} if bank.documents.pop(key, None) else NOT_FOUND

    def _recall(self, bank, request):
        search = request.json
        if not _words(search["query"]):
            return Response(422, {"detail": [{"msg": "The query has no word"}]})
        facts = _facts(bank, search, self.unrelated)
        return {
            "results": [
                fact for fact in facts if fact["scores"]["semantic"] >= search["min_scores"]["semantic"]
            ]
        }

    def _reflect(self, bank, request):
        if self.reflection is None:
            return Response(400, {"detail": "Reflect requires an LLM provider."})
        return {"text": self.reflection, "based_on": {"memories": _facts(bank, request.json)}}


ROUTES = [
    ("PUT", "", "create"),
    ("DELETE", "", "drop"),
    ("POST", "/memories", "retain"),
    ("POST", "/memories/recall", "recall"),
    ("POST", "/reflect", "reflect"),
    ("GET", "/operations", "tasks"),
    ("GET", "/operations/([^/]+)", "status"),
    ("DELETE", "/operations/([^/]+)/delete", "drop_task"),
    ("GET", "/documents", "list"),
    ("GET", "/documents/([^/]+)", "get"),
    ("DELETE", "/documents/([^/]+)", "delete"),
]


def _facts(bank, search, unrelated=0.0):
    def cosine(text):
        asked, said = _words(search["query"]), _words(text)
        return unrelated + (1 - unrelated) * len(asked & said) / math.sqrt(len(asked) * len(said))

    return [
        {"text": document["content"], "document_id": key, "scores": {"semantic": cosine(document["content"])}}
        for key, document in bank.documents.items()
        if document["memory_unit_count"] and set(document["tags"]) & set(search["tags"])
    ]


def _words(text):
    return set(re.findall(r"\w+", text.lower()))


def _page(items, request):
    return items[int(request.query.get("offset", 0)) :][: int(request.query.get("limit", 100))]


def _now():
    return datetime.now(UTC).isoformat()
