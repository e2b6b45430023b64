"""Exported logs and the lines of `decide -`, through the readers and into a real log."""

import contextlib
import tempfile

from reviewdesk.cli.commands.decide import read_requests
from reviewdesk.encoding import decode
from reviewdesk.errors import BadInput
from reviewdesk.hindsight.export import read_export
from reviewdesk.store.log.log import Log
from reviewdesk.view.pages.memory_rows import printed_history, printed_rules

_STAMP = b'"by":"ana","at":"2026-01-01T00:00:00Z"'
_DECISION = (
    b'{"kind":"decision","id":"1",%s,"review":"r","verdict":"reject","why":"kind","reason":"No.","comment":'
    b'{"id":"c","source":"model","path":"a.py","message":"It fails.","line":3,"category":"bug"}}\n' % _STAMP
)
SEEDS = [
    b'{"version":1,"team":"t"}\n' + _DECISION,
    _DECISION + b'{"kind":"undo","id":"2",%s,"record":"1"}\n' % _STAMP,
    _DECISION + b'{"kind":"erasure","id":"2",%s,"record":"1"}\n' % _STAMP,
    _DECISION.replace(b'"reject","why":"kind"', b'"accept","held_by":"no-docs"'),
    b'{"kind":"rule","id":"3",%s,"text":"None.","category":"docs","paths":["a/"]}\n' % _STAMP,
    b'{"kind":"rule-removal","id":"4",%s,"rule":"no-docs"}\n' % _STAMP,
    b'{"id": "3f9a1c07be", "verdict": "reject", "why": "once", "reason": null}\n',
]


def feed(data: bytes) -> None:
    read_requests(decode(data))
    with contextlib.suppress(BadInput):
        if records := read_export(data, "fuzz").records:
            with tempfile.TemporaryDirectory() as folder:
                log = Log(folder)
                log.merge(records)
                assert log.merge(records) == [] and log.damaged_lines() == 0
                printed_rules(log.rules())
                list(printed_history(log.standing(), log.totals()))
