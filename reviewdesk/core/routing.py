"""How risky a file's change is, which decides its model and its place in the queue."""

import re
from typing import NamedTuple

from reviewdesk.core.briefing import Briefing
from reviewdesk.core.diff import FileDiff
from reviewdesk.core.languages import language_of
from reviewdesk.core.secrets import find_secrets

PLAIN_COMPLEXITY = 20  # One for each changed line of code, and more for each branch.
_BRANCH = 3

# Words of names and paths, as in `check_password` or `.github/workflows`.
_SENSITIVE = {
    "CI workflow": "workflow workflows circleci jenkinsfile buildkite travis pipelines ci dockerfile",
    "authentication": "auth authn authz authenticate authenticated authentication authorize authorized "
    "authorization login logout signin oauth jwt saml ldap session sessions cookie cookies csrf "
    "cors permission permissions acl rbac role roles admin superuser privilege privileged sudo chmod setuid "
    "security",
    "SQL": "sql sqlite mysql postgres psycopg sqlalchemy jdbc select query cursor execute executemany "
    "executescript migration migrations",
    "shell": "shell subprocess popen spawn exec execv execve execvp eval sh bash",
    "crypto": "crypto cryptography crypt cipher encrypt decrypt hmac hashlib sha aes rsa bcrypt scrypt "
    "nonce salt signature signer ssl tls cert certificate verify random",
    "deserialisation": "pickle unpickle marshal unmarshal deserialize deserialise deserializer unserialize "
    "loads shelve dill joblib etree lxml extractall",
    "secrets": "secret secrets password passwords passwd passphrase token tokens credential credentials",
    "untrusted input": "sanitize escape unescape unsafe inner dangerously redirect upload strcpy strcat "
    "sprintf memcpy gets",
    "concurrency": "thread threads threading mutex lock unlock semaphore atomic synchronized volatile chan",
}
_SENSITIVE_PHRASES = {
    "SQL": ("insert into ", "delete from ", "drop table", "alter table", '"update ', "'update "),
    "shell": ("system(", "command::new", "processbuilder", "process.start", "child_process"),
    "crypto": ("md5",),
    "deserialisation": ("yaml.load", "torch.load", "readobject", "objectinputstream", "binaryformatter"),
    "secrets": ("api_key", "apikey", "private_key", "privatekey"),
}
_BRANCHES = (
    r"\b(?:if|elif|elsif|unless|for|foreach|while|loop|case|when|catch|except|rescue|and|or)\b|&&|\|\|"
)
_PROSE = (".md", ".markdown", ".rst", ".txt", ".adoc", ".po", "readme", "license", "changelog", "authors")
_NOT_PROSE = ("cmakelists.txt", "requirements.txt")
# A comment, or a sentence as in a docstring. Its "if" is no branch, and its "session" no code.
_WORDS_ALONE = (
    r"\W*|(?:# |//|/\*|\* |\*/|-- |:\w+|\.\. ).*"
    r"|(?![A-Z]{3})(?:\"{3})?(?:[\w'`.,:~/-]++ ++){5,}+[\w'`.,~/-]++(?:\"{3})?"
)


class Route(NamedTuple):
    strong: bool
    reason: str
    risk: int


def route(file: FileDiff, briefing: Briefing) -> Route:
    """In doubt, the strong model: a plain one that misses a defect saves nothing."""
    lines = list(file.lines())
    is_prose = file.path.lower().endswith(_PROSE) and not file.path.lower().endswith(_NOT_PROSE)
    words_alone = re.compile(_WORDS_ALONE).fullmatch
    around = [line for line in lines if not is_prose and not words_alone(line.text.strip())]
    code = [line.text for line in around if line.sign != " "]
    complexity = len(code) + _BRANCH * len(re.findall(_BRANCHES, "\n".join(code)))
    language = language_of(file.path)

    def strong(reason: str, rank: int) -> Route:
        return Route(True, reason, rank * 1000 + min(complexity, 999))

    # The lines around an edit count too: a flipped comparison says nothing of the password above it.
    if topics := [] if is_prose else _topics("\n".join([file.path, *(line.text for line in around)])):
        return strong(f"sensitive code: {topics[0]}", 3 + min(len(topics), 3))
    if file.path in briefing.defect_paths:
        return strong("accepted defects in this file", 3)
    if code and language and any(spot.language == language.name for spot in briefing.weak_spots):
        return strong("a weak spot", 2)
    if complexity > PLAIN_COMPLEXITY:
        return strong("complex change", 1)
    if find_secrets("\n".join(line.text for line in lines)):
        return strong("sensitive code: secrets", 4)
    if code and language is None:
        return strong("unknown kind of file", 1)
    return Route(False, "small, simple change" if code else "prose only", complexity)


def _topics(text: str) -> list[str]:
    names = " ".join(set(re.findall(r"[A-Za-z]{2,}", text)))
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", names)}
    lowered = text.lower()
    return [
        topic
        for topic, cues in _SENSITIVE.items()
        if not words.isdisjoint(cues.split())
        or any(it in lowered for it in _SENSITIVE_PHRASES.get(topic, ()))
    ]
