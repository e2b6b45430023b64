"""Passwords inside addresses, headers, command lines and calls that log in."""

import re
from collections.abc import Iterator

from reviewdesk.secrets.secret import Secret, confidence_in, is_joint, stands_in

_WORD = r"""[^\s"'`]"""
_NAME = r"""[^\s"'`:/@]"""
_VALUE = rf"[\"']?({_WORD}{{1,200}}+)"
_OPTIONS = r" (?:[^\n|;&]{0,200}? )?"
_ARGUMENT = r"""(?:[^,()]|\([^()]{0,100}+\)){1,200}+,[-+\s]{0,80}+"""
_LITERAL = r"""b?["']([^\n"']{1,200}+)["']"""
_LAST_ARGUMENT = rf"\((?:{_ARGUMENT}){{1,2}}{_LITERAL}(?:\.toCharArray\(\))?[-+\s]{{0,80}}+\)"

# A cue in small letters, and a pattern whose group is the password.
_LOGINS = (
    # A password may hold "@" and "/" itself, but "host:8080/@user" is a port and a path.
    ("://", rf"://[^\s\"'`:/]{{0,100}}+:(?!\d{{1,5}}[/?])((?:(?!://){_WORD}){{1,200}})@"),
    ("@tcp(", rf":({_NAME}{{1,200}}+)@tcp\("),
    ("curl ", rf"curl [^\n]{{0,300}}?(?<= )(?:-u|--user)[ =]?[\"']?{_NAME}{{1,100}}+:({_WORD}{{1,200}}+)"),
    ("mysql", rf"mysql\w{{0,8}}{_OPTIONS}-p[\"']?({_WORD}{{3,200}}+)"),
    (" -p ", rf"(?: login|mongo(?:sh|dump|restore)){_OPTIONS}-p {_VALUE}"),
    ("sqlcmd", rf"sqlcmd{_OPTIONS}-P {_VALUE}"),
    ("redis-cli", rf"redis-cli{_OPTIONS}-a {_VALUE}"),
    ("sshpass", rf"sshpass -p ?{_VALUE}"),
    ("htpasswd -", rf"htpasswd -[a-zA-Z]{{0,3}}b\w{{0,3}}(?: [^\s|;&>]{{1,100}}+){{1,2}} (?![|;&>]){_VALUE}"),
    ("echo ", rf"echo (?:[\"']?\w++:)?{_VALUE}[\"']? ?\|[^\n|]{{0,200}}?(?:chpasswd|password-stdin|sudo -S)"),
    ("-securestring", rf"-SecureString (?:-String )?{_LITERAL}"),
    ("oracle:", rf"oracle:\w{{1,8}}:{_NAME}{{1,100}}+/({_WORD}{{1,200}})@"),
    ("sqlplus", rf"sqlplus{_OPTIONS}\w{{1,100}}+/({_WORD}{{1,200}})@"),
    (":5432:", rf":5432:[\w*-]{{1,64}}+:[\w*-]{{1,64}}+:({_WORD}{{1,200}}+)"),  # A line of .pgpass.
    ("identified ", rf"(?i)identified (?:with \w++ )?by {_LITERAL}"),
    ("identified ", r"IDENTIFIED BY (?!PASSWORD|RANDOM|VALUES)([A-Za-z][^\s\"';]{3,200}+)"),
    (".tochararray(", rf"(?:\.load|\.init|\.getKey|KeyMaterial)\({_ARGUMENT}{_LITERAL}\.toCharArray"),
    ("sequelize(", rf"Sequelize\((?:{_ARGUMENT}){{2}}{_LITERAL}"),
    ("authorization", r"(?i)authorization\W{1,6}(?:basic|token|bearer) ([\w+/.~-]{8,}+=*)"),
    ("sig=", r"sig=(?<=[?&]sig=)([\w%+/]{30,}+=*)"),
    ("auth", rf"uth(?<!www_auth)(?:enticat(?:e|ion)(?:Token)?| ?= ?)?{_LAST_ARGUMENT}"),
    ("login(", rf"ogin{_LAST_ARGUMENT}"),
    ("credential", rf"redentials?{_LAST_ARGUMENT}"),
    ("getconnection(", rf"etConnection{_LAST_ARGUMENT}"),
    ("simple_bind", rf"simple_bind(?:_s)?{_LAST_ARGUMENT}"),
    ("mysql", rf"(?:ysqli|(?:ysqli?|ySQLdb)[._]connect)\((?:{_ARGUMENT}){{2}}{_LITERAL}"),
    ("pdo(", rf"PDO\((?:{_ARGUMENT}){{2}}{_LITERAL}"),
    ("hash", rf"(?:password_hash|crypt\.hash(?:Sync)?|hashpw|Hash::make)\({_LITERAL}"),
    ("hmac", rf"(?:hmac\.new\(|HMAC\d+\(|createHmac\({_ARGUMENT}){_LITERAL}"),
    ("wifi.begin(", rf"WiFi\.begin{_LAST_ARGUMENT}"),
    ("ftp", rf"FTP(?:_TLS)?\((?:{_ARGUMENT}){{2}}{_LITERAL}"),
    ("plainauth(", rf"PlainAuth\((?:{_ARGUMENT}){{2}}{_LITERAL}"),
    ("ldap", rf"ldap(?:search|add|modify|whoami){_OPTIONS}-w {_VALUE}"),
    ("jwt.", rf"jwt\.(?:sign|verify|encode|decode)\((?:\{{[^{{}}]{{0,300}}+\}}, ?|{_ARGUMENT}){_LITERAL}"),
)


def find_logins(text: str, lowered: str) -> Iterator[Secret]:
    for cue, pattern in _LOGINS:
        if cue in lowered:
            for match in re.finditer(pattern, text):
                if not stands_in(match[1]) and not is_joint(match[1]):
                    yield Secret(*match.span(1), "password", "password", confidence_in(match[1]))
