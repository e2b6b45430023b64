"""The providers that this machine could use. Finding them starts no program and contacts nothing."""

from typing import NamedTuple

from reviewdesk.config import Config, env
from reviewdesk.llm.presets import PRESETS
from reviewdesk.store.model_choice import DECLINED, chosen_provider


class ProviderOffer(NamedTuple):
    provider: str  # As --provider takes it.
    found: str  # A key's variable, or a program.


def find_offers() -> list[ProviderOffer]:
    offers = []
    for name, preset in PRESETS.items():
        if preset.needs_key and env(preset.key_variable):
            offers.append(ProviderOffer(name, preset.key_variable))
        elif preset.find_program():
            offers.append(ProviderOffer(name, preset.program))
    return offers


def found_to_offer(config: Config) -> dict[str, str]:
    """By provider, what the desk lists when there is no model, unless the user has turned it all down."""
    return {} if chosen_provider(config.home) == DECLINED else dict(find_offers())


def how_to_add_model() -> str:
    if offers := find_offers():
        found = ", ".join(f"{offer.found} (--provider {offer.provider})" for offer in offers)
        return f"Found, but not used until you choose: {found}. Add that option, or choose on the desk."
    keys = ", ".join(preset.key_variable for preset in PRESETS.values() if preset.needs_key)
    programs = ", ".join(preset.name for preset in PRESETS.values() if preset.program)
    return f"Set a key ({keys}), install a program ({programs}), or set REVIEWDESK_BASE_URL."
