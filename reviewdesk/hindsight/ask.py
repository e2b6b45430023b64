"""Questions about a team's past reviews."""

from collections import Counter
from collections.abc import Sequence

from reviewdesk.background import in_thread
from reviewdesk.comments.records import Decision, Experience, Undo
from reviewdesk.hindsight.bank import Bank
from reviewdesk.hindsight.documents import shareable
from reviewdesk.hindsight.messages import Answer, Citation
from reviewdesk.hindsight.note_text import brief, note_text
from reviewdesk.hindsight.notes import distinct, standing
from reviewdesk.secrets import Masked, mask
from reviewdesk.store.log.log import Log
from reviewdesk.text import counted

RECENT = 2000  # Decisions that a local answer looks at.
CITED = 8
WITHDRAWN = 20


async def reflect(log: Log, bank: Bank, question: str) -> Answer:
    answer = await bank.reflect(mask(question), await in_thread(_withdrawn, log))
    cited = [memory.record for memory in answer.memories if memory.record]
    live = {record.id for record in await in_thread(standing, log, cited)}
    memories = [
        memory._replace(text=mask(memory.text))
        for memory in dict.fromkeys(answer.memories)
        if memory.record is None or memory.record in live
    ]
    return Answer(mask(answer.text), memories)


def answer_from_log(log: Log, question: str, because: str) -> Answer:
    """Counts rather than prose: without a language model, that is what the log can vouch for."""
    decisions = log.standing(latest=RECENT)
    fixes = distinct(log.experiences()[-RECENT:])
    related = log.similar(question, CITED // 2)
    if not (decisions or fixes):
        return Answer("Nothing has been decided yet, so there is nothing to tell.", (), because)
    accepted = [made for made in decisions if made.verdict == "accept"]
    rejected = [made for made in decisions if made.verdict == "reject"]
    scope = "the latest " if len(decisions) == RECENT else ""
    lines = [f"Of {scope}{counted(len(decisions), 'decision')} and {counted(len(fixes), 'fixed problem')}:"]
    lines += _most("Accepted most often", [made.comment.category for made in accepted])
    lines += _most("Files with the most accepted comments", [made.comment.path for made in accepted])
    lines += _most("Fixed most often", [fix.comment.rule_code or fix.comment.category for fix in fixes])
    lines += _most("Rejected most often", [made.comment.category for made in rejected])
    used = distinct([*related, *_examples(accepted), *fixes[-2:], *_examples(rejected)])
    memories = [Citation(note_text(shareable(record)), record.id) for record in used]
    return Answer("\n".join(lines), memories[:CITED], because)


def _most(heading: str, values: Sequence[str | None]) -> list[str]:
    top = Counter(filter(None, values)).most_common(3)
    return [f"{heading}: " + ", ".join(f"{brief(value, 100)} ({n})" for value, n in top) + "."] if top else []


def _examples(decisions: Sequence[Decision]) -> list[Decision]:
    """The latest decision of each of the commonest categories."""
    latest = {made.comment.category: made for made in decisions}
    return [latest[name] for name, _ in Counter(made.comment.category for made in decisions).most_common(3)]


def _withdrawn(log: Log) -> Masked | None:
    """Documents never change, so the bank still holds what was undone. Reflect has to be told."""
    undone = log.find([undo.record for undo in log.records(Undo)[-WITHDRAWN:]])
    notes = [note_text(shareable(record)) for record in undone if isinstance(record, Decision | Experience)]
    return mask("\n".join(["These memories were taken back. Disregard them:", *notes])) if notes else None
