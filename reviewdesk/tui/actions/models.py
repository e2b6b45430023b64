"""Choosing the model, from the keys and programs that are on this machine."""

from functools import partial

from reviewdesk.background import in_thread
from reviewdesk.errors import BadInput
from reviewdesk.llm.offers import ProviderOffer, find_offers, how_to_add_model
from reviewdesk.llm.presets import PRESETS
from reviewdesk.llm.providers import DEFAULT_PROVIDER, named_provider
from reviewdesk.review.consent import Consent
from reviewdesk.store.model_choice import DECLINED, save_choice
from reviewdesk.store.teams import AllowedHosts
from reviewdesk.tui.desk import Desk
from reviewdesk.tui.dialogs.prompts import MenuDialog, MenuOption, confirm

_LEAD = "Found on this machine. Nothing is started or contacted until you choose."


async def choose(desk: Desk) -> None:
    config, options, team = desk.api.config, desk.api.options, desk.review.target.team
    if options.no_model or options.dry_run:
        raise BadInput("This review asks no model. Open one without --no-model or --dry-run to choose.")
    if setting := config.model.provider or config.model.base_url:
        kind = "provider" if setting == config.model.provider else "base_url"
        raise BadInput(f"Your {kind} setting decides the model. Change it, or remove it to choose here.")
    if not (offers := await in_thread(find_offers)):
        raise BadInput(f"No key or program was found. {how_to_add_model()}")
    menu = [_option(number, offer) for number, offer in enumerate(offers, 1)]
    if all(offer.provider != DEFAULT_PROVIDER for offer in offers):
        menu.append(MenuOption("0", "None", DECLINED, "no model, and no more offers"))
    name = await desk.window.ask(MenuDialog(desk.window, "Choose a model", menu, [[(_LEAD, "muted")]]))
    if name is None:
        return
    if name != DECLINED:
        allowed = AllowedHosts(config.home, team)
        consent = Consent(team, allowed, options.allow_host, partial(confirm, desk.window))
        if not await consent.may_send(named_provider(config, name).url):
            desk.window.say("Nothing was sent, and the model was not changed.", "muted")
            return
    await in_thread(save_choice, config.home, name)
    desk.require_session().reload()


def _option(number: int, offer: ProviderOffer) -> MenuOption[str]:
    preset = PRESETS[offer.provider]
    found = offer.found if preset.needs_key else f"{offer.found} on the PATH"
    return MenuOption(str(number), preset.name, offer.provider, found)
