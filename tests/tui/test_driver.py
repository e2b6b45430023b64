"""Textual's private names that the driver relies on. An upgrade that drops one must fail here."""

import ast
import inspect

from textual import constants
from textual.app import App
from textual.drivers.headless_driver import HeadlessDriver
from textual.screen import Screen

from reviewdesk.tui import driver

OVERRIDDEN = {"_display", "_handle_exception"}
OUR_OWN = {"_headless_palette", "_own_tasks", "_parser", "_terminal"}


def private(names):
    return {name for name in names if name.startswith("_") and not name.startswith("__")}


async def test_each_private_name_of_textual_that_we_hook_exists():
    app = App()
    async with app.run_test():
        parts = (app, Screen(), HeadlessDriver(app))
        textual = {name for part in parts for name in dir(part)}
    tree = ast.parse(inspect.getsource(driver))
    used = private(node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    defined = private(node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))

    hooked = (used - defined - OUR_OWN) | OVERRIDDEN
    assert {"_compositor", "_task", "_driver"} < hooked
    assert hooked - textual == set()
    assert (defined | OUR_OWN) & textual == OVERRIDDEN, "One of our own names hides Textual's."
    assert hasattr(constants, "ESCAPE_DELAY")
    for name in OVERRIDDEN:
        ours, theirs = (inspect.signature(getattr(each, name)) for each in (driver.TerminalApp, App))
        assert list(ours.parameters) == list(theirs.parameters)
