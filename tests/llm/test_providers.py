import json

from reviewdesk.llm.assistant import open_assistant
from reviewdesk.llm.client import Completion, ProviderError
from reviewdesk.llm.presets import PRESETS
from tests.sources.model.conftest import CALL, NO_TIMEOUT


class ProgramClient:
    """A client with no HTTP in it, whose first call is rate limited."""

    def __init__(self, endpoint):
        self.calls = 0

    async def complete(self, request):
        self.calls += 1
        if self.calls == 1:
            return ProviderError("rate limited", "Busy.", wait=0.001)
        text = json.dumps({"comments": [NO_TIMEOUT]}) if request.schema else "Because."
        return Completion(text, False, 0, 10, 0, 5)

    async def aclose(self):
        pass


async def test_a_preset_and_a_client_are_all_that_a_provider_needs(groq, review, monkeypatch):
    monkeypatch.setitem(PRESETS, "groq", PRESETS["groq"]._replace(open_client=ProgramClient))
    done = await review(CALL)
    assert (done.messages, done.problems) == (["No timeout."], [])
    assert (await open_assistant(review.config()).answer("Explain.", ["Why?"]))[0] == "Because."
    assert not groq.requests
