"""Forgejo has Gitea's links and API, under its own name and variables."""

from reviewdesk.forge.gitea.plugin import GiteaPlugin
from reviewdesk.forge.interface import ForgePlugin

PLUGIN: ForgePlugin = GiteaPlugin("Forgejo", "codeberg.org")
