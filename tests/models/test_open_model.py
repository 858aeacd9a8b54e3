import pytest

from grepseek import Agent, GrepSeekError, open_model
from grepseek.base.errors import ModelError
from grepseek.models.servers.providers import PROVIDERS, key_for
from tests.scripted import Response, ScriptedServer, answer, failure

HELLO = [{"role": "user", "content": "Hello"}]
KEYS = {
    "openai": ("OPENAI_API_KEY", "sk-proj-own"),
    "anthropic": ("ANTHROPIC_API_KEY", "sk-ant-own"),
    "gemini": ("GEMINI_API_KEY", "AIza-own"),
    "openrouter": ("OPENROUTER_API_KEY", "sk-or-own"),
    "lmstudio": ("LM_API_TOKEN", "lm-own"),
}


@pytest.fixture
def server():
    with ScriptedServer(lambda _: answer("Ada")) as server:
        yield server


@pytest.fixture
def keys(monkeypatch):
    for variable, key in KEYS.values():
        monkeypatch.setenv(variable, key)


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_provider_gets_its_own_key_and_no_other(name, server, keys, monkeypatch):
    monkeypatch.setenv(f"{name.upper()}_BASE_URL", server.url)
    open_model(f"{name}:some/model:9b").reply(HELLO)
    assert server.requests[0]["model"] == "some/model:9b"
    # Where a gateway lacks a provider's own API, it is asked for chat completions.
    assert server.authorization == (f"Bearer {KEYS[name][1]}" if name in KEYS else None)


@pytest.mark.parametrize("name", [None, *(f"{provider}:x" for provider in PROVIDERS)])
def test_no_providers_key_goes_to_another_address(name, server, keys):
    open_model(name, server.url).reply(HELLO)
    assert server.authorization is None


def test_the_key_of_ones_own_server_may_be_in_openais_variable(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "token-abc\n")
    open_model(base_url=server.url).reply(HELLO)
    assert server.authorization == "Bearer token-abc"
    assert key_for(PROVIDERS["openrouter"].usual_url, None) is None


@pytest.mark.parametrize(
    "variables",
    [
        {"OPENAI_API_KEY": "sk-or-v1-abc"},
        {"OPENAI_API_KEY": "abc", "OPENAI_BASE_URL": "http://127.0.0.1:1/v1"},
    ],
)
def test_a_key_that_is_known_to_be_another_servers_is_not_sent(server, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    open_model(base_url=server.url).reply(HELLO)
    assert server.authorization is None


def test_a_redirect_to_another_server_is_not_followed(server):
    moved = Response(307, b"", {"Location": f"{server.url}/chat/completions"})
    with ScriptedServer([moved]) as first, pytest.raises(ModelError, match="which you did not name"):
        open_model(base_url=first.url, api_key="secret").reply(HELLO)
    assert server.requests == []


def test_a_key_is_never_shown():
    with ScriptedServer([failure(401, "Wrong key: sk-very-secret")]) as server:
        with pytest.raises(ModelError, match=r"Wrong key: \[the key\]"):
            open_model(base_url=server.url, api_key="sk-very-secret").reply(HELLO)
        with pytest.raises(GrepSeekError, match=r"^the API key has characters"):
            open_model(base_url=server.url, api_key="sk-“very”")


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("box", "http://box:11434/v1"),
        (":99", "http://127.0.0.1:99/v1"),
        ("0.0.0.0:99", "http://0.0.0.0:99/v1"),
        ("https://box/", "https://box/v1"),
    ],
)
def test_ollama_is_where_its_own_variable_says(host, url, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert PROVIDERS["ollama"].base_url == url


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("anthropic:x", "set ANTHROPIC_API_KEY"),
        ("openai:", "name one"),
        ("qwen3:8b", "not a provider.*ollama:"),
    ],
)
def test_a_name_that_cannot_work_is_refused_before_any_request(name, message):
    with pytest.raises(GrepSeekError, match=message):
        open_model(name)


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("GREPSEEK_CONFIG", str(tmp_path / "config.toml"))
    return tmp_path / "config.toml"


def test_the_default_model_is_the_environments_or_else_the_files(demo, server, config, monkeypatch):
    config.write_text(f'\ufeffmodel = "mine"\r\nbase_url = "{server.url}"\r\napi_key_env = "MY_KEY"\r\n')
    monkeypatch.setenv("MY_KEY", "secret")
    assert Agent(demo).ask("Who?").answer == "Ada"
    assert (server.requests[-1]["model"], server.authorization) == ("mine", "Bearer secret")

    with ScriptedServer([answer("Eve")]) as other:
        open_model(base_url=other.url).reply(HELLO)
        monkeypatch.setenv("GREPSEEK_BASE_URL", other.url)
        assert Agent(demo).ask("Who?").answer == "Eve"
    assert ({sent["model"] for sent in other.requests}, other.authorization) == ({"scripted"}, None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"model = ollama:x", "not TOML"),
        (b'modle = "x"', "'modle', but can set only"),
        (b"model = 3", "must be some text"),
        (b'api_key_env = "UNSET_KEY"', "is not set"),
        ('model = "x"'.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_config_file_is_named(config, content, message):
    if content is not None:
        config.write_bytes(content)
    with pytest.raises(GrepSeekError, match=message) as raised:
        open_model()
    assert str(config) in str(raised.value)
