import json

import pytest

from fakes.asking import ask_ideas
from fakes.openai_server import Http, ScriptedServer, answer_to, completion, error
from ideatrace.studies.model_spec import ModelSpec

ACCOUNT = {
    "OPENAI_API_KEY": "sk-own/secret-1",
    "OPENAI_ADMIN_KEY": "sk-admin-secret",
    "OPENAI_ORG_ID": "org-secret",
    "OPENAI_PROJECT_ID": "proj-secret",
}
KEY = ACCOUNT["OPENAI_API_KEY"]


@pytest.fixture(autouse=True)
def account(monkeypatch):
    for name, value in ACCOUNT.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(
    ("url", "sent"),
    [
        (None, True),
        ("https://api.openai.com/v1", True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example.org/v1", False),
        ("https://notapi.openai.com/v1", False),
        ("https://example.org/api.openai.com", False),
        ("https://anyones.openai.azure.com/openai/v1", False),
        ("https://gateway.example.org/mine/v1/", True),
        ("https://gateway.example.org/theirs/v1", False),
    ],
)
def test_openais_key_is_for_its_own_hosts_and_the_users_own_address(monkeypatch, url, sent):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example.org/mine/v1")
    assert ModelSpec(model="openai/m", base_url=url).key_variable == ("OPENAI_API_KEY" if sent else None)


def test_a_server_that_a_study_names_gets_nothing_of_the_account_and_its_401_says_why(calls, server):
    server.script = lambda body: error(401, "Who are you?")
    [outcome] = ask_ideas(calls, server.model("writer"))
    assert len(server.headers) == 1 and "secret" not in server.headers[0]
    assert "Who are you?" in outcome.detail and "No key was sent" in outcome.detail and "api_key_env" in outcome.detail


def test_a_named_key_goes_without_the_organization_and_is_never_repeated(calls, server, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "lab-key-7")
    server.script = lambda body: error(401, "Incorrect key lab-key-7")
    [outcome] = ask_ideas(calls, server.model("writer", api_key_env="LAB_KEY"))
    assert server.authorizations == {"Bearer lab-key-7"} and "secret" not in server.headers[0]
    assert outcome.detail.endswith("Incorrect key [key]")


def test_a_missing_key_is_named(calls, server):
    [outcome] = ask_ideas(calls, server.model("writer", api_key_env="ABSENT_KEY"))
    assert "set the environment variable ABSENT_KEY" in outcome.detail and server.requests == []


def test_the_users_own_address_gets_the_account_and_cannot_pass_it_on(calls, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with ScriptedServer() as other:
        server.script = lambda body: Http(307, "", {"location": f"{other.url}/chat/completions"})
        assert ask_ideas(calls, {"model": "openai/writer"})[0].status == "ok"
    assert all(secret in server.headers[0] for secret in (KEY, "org-secret", "proj-secret"))
    assert "secret" not in other.headers[0]


@pytest.mark.parametrize(
    "written", [KEY, KEY.replace("/", r"\/"), "".join(f"\\u{ord(c):04X}" for c in KEY)], ids=["plain", "slash", "coded"]
)
def test_a_key_that_a_reply_echoes_is_stored_nowhere(calls, server, written):
    def echo(body):
        content = json.dumps(answer_to(body) | {"title": "Use KEY here"}).replace("KEY", written)
        reply = completion(content, reasoning=f"I saw {KEY}")
        reply.body["model"] = KEY
        return reply

    server.script = echo
    [outcome] = ask_ideas(calls, server.model("writer", api_key_env="OPENAI_API_KEY"))
    assert outcome.answer.values["title"] == "Use [key] here"
    assert not [file for file in calls.home.root.rglob("*") if file.is_file() and b"secret-1" in file.read_bytes()]


def test_a_key_that_is_a_plain_word_leaves_replies_as_they_are(calls, server, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "ollama")
    server.script = lambda body: completion(json.dumps(answer_to(body) | {"title": "Tuning ollama"}))
    assert ask_ideas(calls, server.model("writer", api_key_env="LAB_KEY"))[0].answer.values["title"] == "Tuning ollama"


def test_an_authorization_in_the_sdks_custom_headers_stays_at_home(calls, server, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer gateway-secret\nX-Team: team-secret")
    monkeypatch.setenv("LAB_KEY", "lab-key-7")
    ask_ideas(calls, server.model("writer"))
    ask_ideas(calls, server.model("other", api_key_env="LAB_KEY"))
    assert "secret" not in "".join(server.headers) and "Bearer lab-key-7" in server.headers[1]
