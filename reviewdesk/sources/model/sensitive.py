"""The words and phrases that give security-sensitive code away."""

import re

_CI_PATH = r"workflows/|github/actions/|circleci|jenkinsfile|buildkite|travis|pipelines|dockerfile|\bci\b"
# Words of names and paths, as in `check_password` or `app/auth`.
_WORDS = {
    "authentication": "auth authn authz authenticate authenticated authentication authorize authorized "
    "authorization login logout signin oauth jwt saml ldap session sessions cookie cookies csrf "
    "cors permission permissions acl rbac admin superuser privilege privileged sudo chmod setuid "
    "security staff forbidden unauthorized denied",
    "SQL": "sql sqlite mysql postgres psycopg sqlalchemy jdbc cursor execute executemany "
    "executescript migration migrations",
    "shell": "shell subprocess popen spawn exec execv execve execvp eval sh bash passthru",
    "crypto": "crypto cryptography crypt cipher encrypt decrypt hmac hashlib sha aes rsa bcrypt scrypt "
    "nonce salt signature signer ssl tls cert certificate random",
    "deserialisation": "pickle unpickle marshal unmarshal deserialize deserialise deserializer unserialize "
    "loads shelve dill joblib etree lxml extractall",
    "secrets": "secret secrets password passwords passwd passphrase token tokens credential credentials",
    "untrusted input": "sanitize escape unescape unsafe dangerously redirect upload strcpy strcat "
    "memcpy gets",
    "concurrency": "thread threads threading mutex lock unlock semaphore atomic synchronized volatile chan",
}
# Patterns for text in small letters. Each starts with plain text, which `re` finds quickly.
_PHRASES = {
    "authentication": (r"40(?<![\w.]40)[13]\b", r"role(?!=[\"'])s?\b", r"is_?owner", r"current_?user"),
    "SQL": (
        "insert into ",
        "delete from ",
        "drop table",
        "alter table",
        r"update(?:\s+\S+\s+set\b|(?<=[\"']update) )",
        r"select\s[^;]{0,300}?\sfrom\s",
        r"select(?<=[\"'`]select) ",
        r"\.where\(",
        r"\.raw\(",
        r"query(?!_?selector)",
    ),
    "shell": (
        r"system\s*\(",
        "command::new",
        "processbuilder",
        r"process\.start",
        "child_process",
        "proc_open",
        r"rm -[a-z]*r",
        r"curl ",
        r"wget ",
        r"`[^`\n]{0,200}#\{",
        r"%x[({]",
    ),
    "crypto": ("md5", r"verify(?!\w*\((?:\w+\)|\w+, \w+\(\d*\)\))\.)"),  # Not a mock's `verify(it).call()`.
    "deserialisation": (r"yaml\.load", r"torch\.load", "readobject", "objectinputstream", "binaryformatter"),
    "secrets": (r"api_?key", r"private_?key"),
    "untrusted input": (
        "innerhtml",
        "v-html",
        r"sprintf(?<!\.sprintf)",
        r"\$_(?:get|post|request|files)",
        r"params\[",
        "formvalue",
        r"req(?:uest)?\.(?:args|form|get\b|post\b|files|values|json|data|body|params|getparameter)",
    ),
}


def sensitive_topics(path: str, text: str) -> list[str]:
    names = " ".join(set(re.findall(r"[A-Za-z]{2,}", text)))
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", names)}
    lowered = text.lower()
    topics = ["CI workflow"] if re.search(_CI_PATH, path.lower()) else []
    for topic, cues in _WORDS.items():
        phrases = _PHRASES.get(topic, ())
        if not words.isdisjoint(cues.split()) or any(re.search(phrase, lowered) for phrase in phrases):
            topics.append(topic)
    return topics
