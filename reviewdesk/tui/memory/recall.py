"""What memory gives back: the notes for this review, the prompts that carried them, and answers."""

from collections.abc import Sequence

from reviewdesk.background import in_thread
from reviewdesk.hindsight.messages import MemoryAnswer
from reviewdesk.hindsight.recall import standing
from reviewdesk.rules.prompt_memory import Note
from reviewdesk.tui.dialogs.line import LineDialog
from reviewdesk.tui.memory.page import MemoryTab, TabCommand
from reviewdesk.view.pages.memory_rows import answer_lines, note_lines, prompt_lines
from reviewdesk.view.spans import Spans

_USUAL_QUESTION = "What do we keep getting wrong?"


class NotesPage(MemoryTab[Note]):
    title = "Notes"
    layout = "list"

    async def load(self) -> Sequence[Note]:
        notes = (await self.review.brief()).notes
        records = await in_thread(standing, self.review.log, [note.record for note in notes])
        alive = {record.id for record in records}  # Some may have been undone or erased since.
        return [note for note in notes if note.record in alive and self.matches(note.text)]

    def empty(self) -> str:
        if not self.review.options.recall:
            return "This review was opened with --no-memory, so nothing was recalled."
        return "No earlier decision or fix bears on this change."

    def rows(self, item: Note, width: int) -> list[Spans]:
        return note_lines(item, width)


class PromptPage(MemoryTab[str]):
    title = "Prompt"
    layout = "text"

    def commands(self) -> list[TabCommand]:
        return [TabCommand("n", "next request", self.forward), TabCommand("y", "copy", self.copy)]

    async def load(self) -> Sequence[str]:
        return self.review.prompts

    def empty(self) -> str:
        if self.review.has_model:
            return "No prompt has been sent for this review. --fresh asks again about unchanged files."
        return "No model reads this review, so no prompt was sent."

    def details(self, item: str, width: int) -> list[Spans]:
        heading = f"Request {self.index + 1} of {len(self.items)}, exactly as it was sent"
        return [[(heading, "muted")], [], *prompt_lines(item, width)]

    async def forward(self) -> str:
        self.index = (self.index + 1) % max(len(self.items), 1)
        return "" if len(self.items) > 1 else "There is no other request."

    async def copy(self) -> str:
        self.desk.copy_to_clipboard(self.chosen)
        return "Copied."


class AskPage(MemoryTab[tuple[str, MemoryAnswer]]):
    title = "Ask"
    layout = "text"
    _unanswered = ""

    def commands(self) -> list[TabCommand]:
        return [TabCommand("enter", "ask", self.ask)]

    async def load(self) -> Sequence[tuple[str, MemoryAnswer]]:
        if question := self._unanswered:
            self.items = [(question, await self.review.memory.ask(question))]
            self._unanswered = ""
        return self.items

    def empty(self) -> str:
        return f'Press enter to ask the team\'s memory a question, such as "{_USUAL_QUESTION}"'

    def details(self, item: tuple[str, MemoryAnswer], width: int) -> list[Spans]:
        return answer_lines(*item, width)

    async def ask(self) -> str:
        question = await self.desk.ask(LineDialog(self.desk, "Ask the team's memory", _USUAL_QUESTION, "ask"))
        if question is not None:
            self._unanswered = question or _USUAL_QUESTION
        return ""
