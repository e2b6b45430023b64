import pytest

from reviewdesk import config
from reviewdesk.cli.commands.doctor import configure_doctor
from reviewdesk.cli.parser import parser_for
from reviewdesk.errors import BadInput
from reviewdesk.llm.offers import find_offers
from reviewdesk.llm.presets import PRESETS
from reviewdesk.llm.providers import configured_provider
from reviewdesk.store.model_choice import DECLINED, save_choice
from tests.doubles.groq import GroqDouble, OpenAIDouble
from tests.doubles.providers import AnthropicDouble, GeminiDouble, OpenAIPlatformDouble, OpenRouterDouble
from tests.doubles.server import Response
from tests.sources.model.conftest import CALL, NO_TIMEOUT

DOUBLES = {
    "groq": GroqDouble,
    "openai": OpenAIPlatformDouble,
    "anthropic": AnthropicDouble,
    "gemini": GeminiDouble,
    "openrouter": OpenRouterDouble,
}


@pytest.fixture
def hosted(serve, monkeypatch):
    def choose(name):
        monkeypatch.setenv("REVIEWDESK_PROVIDER", name)
        double = serve(DOUBLES[name]())
        double.comments = [NO_TIMEOUT]
        return double

    return choose


def write_settings(home, text):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f"[model]\n{text}\n")


def chosen(option=""):
    return configured_provider(config.load(option))


@pytest.mark.parametrize("name", DOUBLES)
async def test_a_provider_takes_the_first_request_and_its_errors_name_the_cause(name, hosted, review):
    double = hosted(name)
    done = await review(CALL)
    assert (done.messages, done.problems, len(double.requests)) == (["No timeout."], [], 1)
    assert done.usage[0].cost > 0
    assert all(chosen().price(model) for model in chosen().models)

    review.settings = {"name": "typo"}
    assert "has no model typo" in (await review(CALL)).problems[0]

    double.key = "another"
    assert f"refused the key. Check {PRESETS[name].key_variable}" in (await review(CALL)).problems[0]


async def test_gemini_is_asked_again_without_a_schema_that_it_refuses(hosted, review):
    hosted("gemini").formats = ("json_object",)
    assert (await review(CALL)).messages == ["No timeout."]


async def test_openrouter_is_asked_again_without_a_field_that_no_host_takes(hosted, review):
    double = hosted("openrouter")
    double.unsupported = {"reasoning_effort"}
    done = await review(CALL)
    assert (done.messages, done.usage[0].cost) == (["No timeout."], double.cost)
    assert "response_format" in double.bodies[-1]


async def test_the_users_price_wins_over_a_reported_cost(hosted, review, home):
    hosted("openrouter")
    write_settings(home, "\n".join(f'[prices."{it}"]\ninput = 0' for it in OpenRouterDouble.offered))
    assert (await review(CALL)).usage[0].cost == 0


async def test_an_error_inside_a_200_is_no_clean_review(hosted, review):
    hosted("openrouter").script.append(Response(200, {"error": {"code": 402, "message": "Pay first"}}))
    assert "credit at OpenRouter is used up" in (await review(CALL)).problems[0]


async def test_ollama_needs_no_key_and_its_only_model_no_name(review, monkeypatch):
    with OpenAIDouble() as ollama:
        ollama.comments = [NO_TIMEOUT]
        monkeypatch.setenv("OLLAMA_HOST", ollama.url.removeprefix("http://"))
        monkeypatch.setenv("REVIEWDESK_PROVIDER", "ollama")
        assert (await review(CALL)).messages == ["No timeout."]


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://localhost:11434/v1"),
        ("0.0.0.0", "http://localhost:11434/v1"),
        (":8000", "http://localhost:8000/v1"),
        ("[::1]", "http://[::1]:11434/v1"),
        ("https://gpu.example/", "https://gpu.example/v1"),
    ],
)
def test_ollamas_own_variable_is_read_as_ollama_reads_it(host, url, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert chosen("ollama").url == url


def test_only_groqs_key_chooses_its_provider(monkeypatch):
    for name in ("OPENAI", "ANTHROPIC", "GEMINI", "OPENROUTER"):
        monkeypatch.setenv(f"{name}_API_KEY", "present")
    assert chosen() is None
    assert [offer.provider for offer in find_offers()] == ["openai", "anthropic", "gemini", "openrouter"]
    monkeypatch.setenv("GROQ_API_KEY", "present")
    assert chosen().preset.name == "Groq"


def test_each_way_to_choose_wins_over_the_one_before(home, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "present")
    save_choice(str(home), DECLINED)
    assert chosen().preset.name == "Groq"
    save_choice(str(home), "codex")
    assert chosen().preset.name == "Codex"
    write_settings(home, 'base_url = "http://localhost:1/v1"')
    assert chosen().url == "http://localhost:1/v1"
    write_settings(home, 'provider = " Gemini"\nstrong = "gemini-4-neon"')
    assert chosen().models[0] == "gemini-4-neon"
    monkeypatch.setenv("REVIEWDESK_PROVIDER", "OpenAI")
    assert chosen().description == "gpt-6.2-sol and gpt-6-luna at https://api.openai.com/v1"
    assert chosen("anthropic").preset.name == "Anthropic"


def test_a_providers_key_does_not_follow_base_url_to_another_host(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "present")
    monkeypatch.setenv("REVIEWDESK_BASE_URL", "https://gateway.example/v1")
    assert "Set REVIEWDESK_API_KEY" in chosen("openai").lacks
    for address in ("https://api.openai.com/v1", "http://localhost:4000/v1"):
        monkeypatch.setenv("REVIEWDESK_BASE_URL", address)
        assert (chosen("openai").url, chosen("openai").lacks) == (address, "")


def test_a_wrong_name_gets_the_nearest_and_the_help_lists_them_all():
    with pytest.raises(BadInput, match="the nearest is 'claude-code'"):
        chosen("claude")
    shown = "".join(parser_for("doctor", configure_doctor).format_help().split())
    assert all(name in shown for name in PRESETS)
