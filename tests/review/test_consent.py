import asyncio

import pytest

from reviewdesk.review.consent import Consent
from reviewdesk.store.teams import AllowedHosts

URL = "https://models.example.invalid/v1"


def consent(home, answer, asked, team="shop", named=()):
    async def confirm(question):
        asked.append(question)
        return answer

    return Consent(team, AllowedHosts(str(home), team), named, confirm)


async def test_a_host_is_named_once_and_a_yes_is_remembered_for_that_team_alone(home):
    asked = []
    first = consent(home, True, asked)
    assert await asyncio.gather(first.may_send(URL), first.may_send(URL)) == [True, True]
    assert await consent(home, False, asked).may_send(URL)
    assert len(asked) == 1
    assert "models.example.invalid" in asked[0]
    assert not await consent(home, False, asked, team="other").may_send(URL)


async def test_a_no_is_asked_again_next_time(home):
    asked = []
    assert not await consent(home, False, asked).may_send(URL)
    assert await consent(home, True, asked).may_send(URL)


async def test_a_no_lasts_until_the_next_review(home):
    asked = []
    refusing = consent(home, False, asked)
    assert [await refusing.may_send(URL), await refusing.may_send(URL), len(asked)] == [False, False, 1]
    refusing.forget_refusals()
    assert [await refusing.may_send(URL), len(asked)] == [False, 2]


async def test_a_host_on_the_command_line_needs_no_question(home):
    allowing = consent(home, False, [], named=["Models.Example.Invalid"])
    assert await allowing.may_send(URL)
    assert not await allowing.may_send("https://models.example.invalid.example.invalid/v1")


@pytest.mark.parametrize("url", ["http://127.0.0.1:8080/v1", "http://localhost:11434", "http://[::1]:1"])
async def test_this_machine_needs_no_consent(home, url):
    assert await consent(home, False, []).may_send(url)
