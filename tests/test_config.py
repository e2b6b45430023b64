import pytest

from reviewdesk import config
from reviewdesk.errors import BadInput

SETTINGS = """version = 1

[model]
strong = "big"
spending_limit = 2

[prices.big]
input = 1.5
output = 3

[keys]
accept = "y"
"""


def load(home, content):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return config.load()


def test_the_file_fills_in_the_defaults_and_the_environment_wins(home, monkeypatch):
    monkeypatch.setenv("REVIEWDESK_MODEL", "named")
    loaded = load(home, SETTINGS.replace('strong = "big"', 'strong = "big"\nname = "filed"'))
    assert (loaded.model.strong, loaded.model.name, loaded.model.request_limit) == ("big", "named", 100)
    assert loaded.prices["big"].output == 3
    assert loaded.keys == {"accept": ("y",)}


@pytest.mark.parametrize(
    "saved",
    [
        SETTINGS.replace("\n", "\r\n").encode(),
        SETTINGS.encode("utf-8-sig"),
        SETTINGS.replace("\n", "\r\n").encode("utf-16"),
        SETTINGS.replace("[model]", "[Model]").replace("strong", "Strong").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(home, saved):
    assert load(home, saved) == load(home, SETTINGS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[model]\nspending_limt = 1", "'spending_limt' is not known; the nearest is 'spending_limit'"),
        ("[modle]\nname = 'x'", "the nearest is 'model'"),
        ("theme = 'dark'", "the nearest is 'desk.theme'"),
        ("[model]\nparallel = 'many'", "'model.parallel' must be a whole number"),
        ("[model]\ntimeout = -1", "cannot be negative"),
        ("model = 'x'", r"must be a table, written \[model\]"),
        ("[model\n", "line 1"),
        ("version = 2", "reads version 1 only"),
    ],
)
def test_a_wrong_setting_is_named(home, content, message):
    with pytest.raises(BadInput, match=message):
        load(home, content)


def test_without_a_home_of_its_own_it_uses_the_platforms_folders(monkeypatch, tmp_path):
    monkeypatch.delenv("REVIEWDESK_HOME")
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    loaded = config.load()
    assert loaded.home == str(tmp_path / ".local/share/reviewdesk")
    assert loaded.file == str(tmp_path / "settings/reviewdesk/config.toml")
