"""Secrets in prose. Each is put together from pieces, so that the repository holds none."""

import base64
import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewdesk.secrets import MASK, find_secrets, has_mask, mask

TAIL = "q7Zr" + "T2mX9bLw" + "K4vN8pYc" + "H3dF6gJs" + "A1eU5iOz"
WORD = "hunter" + "2!x"
PLAIN = "sword" + "fish"
BEGIN, END = (f"-----{end} RSA PRIVATE " + "KEY-----" for end in ("BEGIN", "END"))
ROWS = textwrap.wrap(base64.b64encode(random.Random(1).randbytes(250)).decode(), 64)

TOKENS = {
    "groq-key": "gsk_" + TAIL,
    "github-token": "ghp_" + TAIL,
    "gitlab-token": "glpat-" + TAIL,
    "aws-key": "AKIA" + TAIL[:16].upper(),
    "openai-key": "sk-proj-" + TAIL,
    "anthropic-key": "sk-ant-" + TAIL,
    "slack-token": "xoxb-" + "1234-" + TAIL,
    "stripe-key": "sk_live_" + TAIL,
    "google-key": "AIza" + TAIL[:35],
    "jwt": f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}",
}
PASSWORD_FORMS = r"""
password = "@@"
DB_PASSWORD='@@'
export DB_PASS=@@
  password: @@
  - POSTGRES_PASSWORD=@@
{"user": "me", "apiKey": "@@"}
"{\"password\": \"@@\"}"
password: str = "@@"
const PASSWORD: &str = "@@";
var password string = "@@"
secret := "@@"
char password[] = "@@";
#define DB_PASSWORD "@@"
'password' => '@@',
app.config["SECRET_KEY"] = b"@@"
connect(user="me", passwd="@@")
if password == "@@":
os.environ.get("DB_PASSWORD", "@@")
process.env.JWT_SECRET || '@@'
source.setPassword("@@");
<password>@@</password>
<add key="DbPassword" value="@@"/>
spring.datasource.password=@@
DB_PASSWORD=${DB_PASSWORD:-@@}
ENV DB_PASSWORD @@
deploy --password @@ --force
postgres://app:@@@db.example.org:5432/shop
redis://:@@@cache/0
app:@@@tcp(db:3306)/shop
"Server=db;User Id=app;Password=@@;Encrypt=true"
"jdbc:mysql://db/shop?user=app&password=@@&ssl=true"
"host=db user=app password=@@ dbname=shop"
curl -s -u me:@@ https://example.org
mysql -u root -p@@ shop
CREATE USER app WITH PASSWORD '@@';
requests.get(url, auth=("me", "@@"))
jdbc:oracle:thin:scott/@@@db:1521:shop
sqlplus -s scott/@@@shop
DriverManager.getConnection(url, "root", "@@");
smtp.login(user(), "@@")
new NetworkCredential("me", "@@")
new PasswordAuthentication("me", "@@".toCharArray())
request.SetBasicAuth(user, "@@")
mysqli_connect("db", "root", "@@", "shop");
jwt.sign({id: 1, name}, "@@", options)
PW = "@@"
db_pw: @@
wpa_psk=@@
password <- "@@"
requirepass @@
masterauth @@
  password @@
password = @@
; password = @@
db.password = @@
DB_PASSWORD ?= @@
    storePassword "@@"
{:user "me" :password "@@"}
<string name="api_key">@@</string>
db:5432:shop:app:@@
redis-cli -h cache -a @@ ping
az login -u me -p @@
keytool -list -storepass @@
htpasswd -bc users me @@
echo "root:@@" | chpasswd
echo @@ | docker login -u me --password-stdin
set -gx DB_PASSWORD @@
ConvertTo-SecureString "@@" -AsPlainText
CREATE USER app IDENTIFIED WITH caching_sha2_password BY '@@';
""".strip().split("\n")
ORDINARY = r"""
password = request.form["password"]
password = os.environ["DB_PASSWORD"]
PASSWORD=os.getenv("PASSWORD")
self.password = password
password = new_password
connect(user=user, password=password)
    password=hashed,
def login(user: str, password: str | None = None) -> Token:
    password: SecretStr
  password: string;
  token: Uint8Array
password = ""
    password = hashed
self.password = hashed
	password string
	Password sql.NullString
	password [32]byte
  password VARCHAR(255),
smtp.login(user, password)
  proxy_pass http://127.0.0.1:8000/;
<label for="password">Your word</label>
PASSWORD = "password"
PASSWORD_VARIABLE = "DB_PASSWORD"
{"password": "Enter your password"}
input("Password: ") + input("Again: ")
print("password=" + password + "!")
password: ${{ secrets.DB_PASSWORD }}
DB_PASSWORD=$DB_PASSWORD
url = f"postgres://{user}:{password}@{host}/shop"
https://example.org:8080/@me
headers = {"Authorization": f"Bearer {token}"}
token = tokens[0]
token = "("
max_tokens = 4096
token_url = "https://example.org/oauth2/token"
rows.sort(key=lambda row: row.name)
key = "customer_orders_2024"
if not password:
if (typeof password !== "string") {
token = this.$parent.notification.telegramBotToken;
async function sign(privateKey: CryptoKey): Promise<string> {
pub fn hash_password(secret: &[u8], salt: &[u8]) -> Vec<u8> {
use crate::auth::{BasicJwtClaims, ClientIp};
UPDATE feeds SET password=$20, user=$21
"@inquirer/password": "^5.1.2",
<Input v-model="form.apiKey" :required="true" keypath="wayToGetTeamsURL">
chars = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
fields = ["username", "password", "email"]
Missing bearer authentication. The password is compared in plain text.
task-scheduler-configuration-file sk-learn-is-not-a-key-at-all
sha256 = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
class AbstractSingletonProxyFactoryBeanPostProcessorConfigurationAdapter {
""".strip().split("\n")


@pytest.mark.parametrize("code", TOKENS)
def test_a_token_is_masked_and_named_wherever_it_stands(code):
    for form in ("@@", "+x = '@@'", "-# see @@, then", '"a\\n@@"', "token = '@@'"):
        text = form.replace("@@", TOKENS[code])
        assert mask(text) == form.replace("@@", MASK)
        assert [secret.code for secret in find_secrets(text)] == [code]


@pytest.mark.parametrize("form", PASSWORD_FORMS)
def test_a_password_is_masked_with_or_without_a_diff_sign(form):
    for sign in ("", "+", "-", " "):
        for password in (WORD, PLAIN, TAIL):
            assert mask(sign + form.replace("@@", password, 1)) == sign + form.replace("@@", MASK, 1)


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("Authorization: Bearer @@", TAIL),
        ("Authorization: Basic @@", TAIL),
        ("aws_secret_access_key = @@", TAIL + "/K7+"),
        ("CIPHER_KEY = '@@'", TAIL),
        ("token = '@@'", TAIL.lower()),
        ("The staging password is @@.", "hunter" + "22"),
        ("passphrase = '@@'", "correct horse " + "battery staple"),
        ("amqp://app:@@" + "@queue/", "p@ss/" + "w0rd"),
        ("SECRET_KEY = '@@'", "k3$(v" + "9{1}p=2z"),
        ("  password: @@", "Abc.d" + "ef123"),
        ("DB_PASSWORD=@@", "xK(pl" + "27m"),
        ("- name: DB_PASSWORD\n  value: @@", PLAIN),
        ("password: |\n  @@\nuser: me", PLAIN),
        ("+  api_token: >-\r\n+    @@\r\n+  user: me", TAIL),
        ('variable "db_password" {\n  type = string\n  default = "@@"\n}', PLAIN),
        ('getConnection(\n    url,\n    "root",\n    "@@"\n)', PLAIN),
        ("password = @@", "secret" + "word"),
        ("password = @@", PLAIN.title()),
        ('SECRET_KEY = (\n    "@@"\n)', WORD),
    ],
)
def test_other_secrets_are_masked_whole(form, secret):
    assert mask(form.replace("@@", secret, 1)) == form.replace("@@", MASK, 1)


def test_every_row_of_a_yaml_block_is_masked():
    form = "db:\n  password: >\n    {}\n    {}\n  user: me\n"
    assert mask(form.format(PLAIN, WORD)) == form.format(MASK, MASK)


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_code_is_left_alone(line):
    for text in (line, f"+{line}\n"):
        assert mask(text) == text
        assert not has_mask(text)


@pytest.mark.parametrize("form", ["@@", "+@@", "-@@\r", " @@", "+    @@", '    "@@\\n" +', " 12 +@@", "# @@"])
def test_any_part_of_a_private_key_is_masked_row_by_row(form):
    key = [BEGIN, *ROWS, END]
    for start in range(len(key) - 1):
        for stop in range(start + 2, len(key) + 1):
            shown = key[start:stop]
            expected = [MASK if row in ROWS else row for row in shown]
            assert mask("\n".join(form.replace("@@", row) for row in shown)) == "\n".join(
                form.replace("@@", row) for row in expected
            )


@pytest.mark.parametrize("joint", ["\\n", " ", ""])
def test_a_private_key_on_one_line_is_masked(joint):
    masked = mask('blob = "' + joint.join([BEGIN, *ROWS, END]) + '"')
    assert not any(row[4:12] in masked for row in ROWS)


def test_code_that_handles_private_keys_is_left_alone():
    code = f'if text.startswith("{BEGIN}"):\n    return\nfooter = "{END}"\n'
    assert mask(code) == code


PIECES = [
    *TOKENS.values(),
    *ROWS[-2:],
    BEGIN,
    END,
    WORD,
    PLAIN,
    "password",
    "TOKEN",
    ": |\n ",
    "://",
    "İ",
    *"\n\n\r =:@\"'+-\\",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_masking_keeps_the_lines_and_is_final(text):
    masked = mask(text)
    assert masked.count("\n") == text.count("\n")
    assert mask(masked) == masked
