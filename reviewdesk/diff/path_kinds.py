"""Whether a path is a test or an illustration, where unsafe code and made-up secrets are expected.

Only the conventions of tools count. A word in a name does not: `doc_store.py` and `mock_exam.py` are code.
"""

import re

_TEST_FOLDER = (
    r"(?i:(?:.*[._-])?tests|test|__(?:tests?|mocks|fixtures)__|e2e|playwright|cypress"
    r"|tests?[_-]?(?:data|utils?|helpers?|fixtures|resources|support|suite|cases)"
    r"|(?:unit|integration|e2e|smoke)[_-]?tests?)|.*[a-z]Tests|(?:android|common|jvm)Test|.*\.Test"
)
_TEST_FILE = (
    r"(?i:(?:test_.*|.*_(?:unit)?tests?|tests?|conftest)\.\w+|.*_spec\.(?:rb|lua|cr|js|ts)"
    r"|.*[.-](?:tests?|spec|cy|e2e)\.[cm]?[jt]sx?|.*[.-]test\.(?:ya?ml|json|properties|toml|ini|env)"
    r"|\.env\.test(?:ing)?)|.*[a-z\d]Tests?\.\w+"
)
_ILLUSTRATION_FILE = (
    r"(?i).*(?:\.(?:mdx?|markdown|rst|adoc|pot?)|[._-](?:example|sample|template)"
    r"|\.(?:example|sample|template)\.\w+|-(?:example|sample)\.\w+)"
)
_TRANSLATION = r"(?i)(?:^|/)(?:lang|locales?|translations?|i18n)/[a-z]{2}(?:[_-][a-z]{2,4})?[/.]"
_DATA_ENDINGS = (".json", ".yml", ".yaml", ".toml", ".xml", ".txt", ".csv", ".html", ".properties")


def is_test(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(
        re.fullmatch(_TEST_FILE, name)
        or any(re.fullmatch(_TEST_FOLDER, folder) for folder in folders)
        or _is_under(r"testing|specs?|fixtures?|mocks?", path)
    )


def is_illustration(path: str) -> bool:
    """A document, an example or a translation."""
    *folders, name = path.split("/")
    return bool(
        re.fullmatch(_ILLUSTRATION_FILE, name)
        or "examples" in folders
        or re.search(_TRANSLATION, path)
        or _is_under(r"docs?|examples?|samples?|locales?|translations?|i18n", path)
    )


def _is_under(names: str, path: str) -> bool:
    """Packages have such names too, as in `com/example/`. So code counts only under a top folder."""
    folders = path.lower().split("/")[:-1]
    is_data = path.lower().endswith(_DATA_ENDINGS)
    return any(re.fullmatch(names, folder) for folder in (folders if is_data else folders[:1]))
