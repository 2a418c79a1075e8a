"""What a server is told, and what it may do to a prompt or a reply."""

import base64
import json
import signal
import socket
import ssl
import threading
import time
from dataclasses import replace

import httpcore2
import pytest
import trustme

from fakes.asking import PROMPT, ask_ideas, statuses
from fakes.openai_server import Http, ScriptedServer, answer_to, completion, error, usual_reply
from ideatrace.models.served.meter import Budget
from ideatrace.models.tokens import estimated_tokens

SAMPLING = ("temperature", "top_p", "top_k", "min_p", "repetition_penalty", "repeat_penalty")
NEUTRAL = {"temperature": 1, "top_p": 1, "top_k": -1, "min_p": 0, "repetition_penalty": 1, "repeat_penalty": 1}


def sampling_sent(server):
    return {name: value for name, value in server.requests[-1].items() if name in SAMPLING}


@pytest.mark.parametrize(
    ("settings", "sent", "not_set"),
    [
        ({}, NEUTRAL, None),
        ({"reasoning_api": "llama.cpp", "top_p": 0.9}, NEUTRAL | {"top_k": 0, "top_p": 0.9}, None),
        ({"extra_body": {"top_k": 20}}, NEUTRAL | {"top_k": 20}, None),
        ({"reasoning_api": "ollama"}, {"temperature": 1, "top_p": 1}, "top_k, min_p, repetition_penalty"),
        ({"server_sampling": True}, {"temperature": 1}, "top_p, top_k, min_p, repetition_penalty"),
        ({"reasoning_api": "openai"}, {"temperature": 1}, None),
        ({"temperature": 0}, {"temperature": 0}, None),
    ],
)
def test_sampling_is_sent_in_full_and_what_could_not_be_set_is_told(calls, server, settings, sent, not_set):
    ask_ideas(calls, server.model("writer", **settings))
    assert sampling_sent(server) == sent
    assert [f"server's own {not_set}, which" in note for note in calls.notes] == [True] * bool(not_set)


@pytest.mark.parametrize("complaint", ["Unexpected fields: top_k, min_p, repetition_penalty", "Bad request"])
def test_a_server_that_refuses_the_extra_sampling_keeps_its_schema_and_is_recorded(calls, server, complaint):
    server.script = lambda body: error(422, complaint) if {"top_k", "repeat_penalty"} & body.keys() else None
    for _ in range(2):
        calls.notes.clear()
        assert statuses(ask_ideas(calls, server.model("writer"), 3)) == ["ok"] * 3
        assert len(calls.notes) == 1 and "3 were sampled under the server's own top_k, min_p" in calls.notes[0]
    assert calls.ledger.spend("trial")[0].calls == 3


def test_ollama_is_known_by_its_replies_on_any_port(calls, server):
    server.script = lambda body: Http(200, usual_reply(body).body | {"system_fingerprint": "fp_ollama"})
    ask_ideas(calls, server.model("writer"))
    assert "server's own top_k, min_p" in calls.notes[0]


def counting(tokens):
    return lambda body: completion(json.dumps(answer_to(body)), prompt_tokens=tokens)


@pytest.mark.parametrize(
    ("repeats", "counted", "cut"),
    [(400, 4096, True), (230, 4096, True), (230, 2050, True), (60, 600, True), (200, 4096, False), (60, 1100, False)],
)
def test_a_prompt_that_the_server_cut_is_too_long_and_is_asked_again_next_time(calls, server, repeats, counted, cut):
    prompt, server.script = f"{PROMPT} " * repeats, counting(counted)
    [outcome] = ask_ideas(calls, server.model("writer"), prompt=prompt, attempts=3)
    assert (outcome.status, outcome.answer is None) == ("prompt_too_long" if cut else "ok", cut)
    assert (len(server.requests), calls.ledger.spend("trial")[0].input_tokens) == (1, counted)
    server.script = counting(estimated_tokens(prompt))
    assert statuses(ask_ideas(calls, server.model("writer"), prompt=prompt)) == ["ok"]


def test_a_stored_reply_to_a_cut_prompt_is_too_long_with_no_new_call(calls, server, monkeypatch):
    server.script = counting(2048)
    with monkeypatch.context() as patch:
        patch.setattr("ideatrace.models.served.chat.cut_prompt", lambda *_: None)
        ask_ideas(calls, server.model("writer"), prompt=PROMPT * 400)
    [outcome] = ask_ideas(calls, server.model("writer"), prompt=PROMPT * 400, attempts=3)
    assert (outcome.status, len(server.requests)) == ("prompt_too_long", 1) and "read 2,048 tokens" in outcome.detail


def test_a_server_that_trickles_its_reply_is_given_up_at_the_timeout(calls, server):
    server.script = lambda body: Http(200, " " * 3000, drip=0.05)
    [outcome] = ask_ideas(calls, server.model("writer", timeout=0.3, retries=0))
    assert outcome.status == "unavailable" and "no whole reply within the `timeout` of 0.3 s" in outcome.detail


def test_a_server_that_trickles_its_headers_is_given_up_at_the_timeout(calls):
    done = threading.Event()

    def trickle():
        with listener.accept()[0] as connection:
            connection.send(b"HTTP/1.1 200 OK\r\nx: ")
            deadline = time.monotonic() + 30
            while not done.wait(0.05) and time.monotonic() < deadline:
                connection.send(b"y")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        [outcome] = ask_ideas(calls, {"model": "openai/writer", "base_url": url, "timeout": 0.3, "retries": 0})
        done.set()
    assert "no whole reply within the `timeout`" in outcome.detail


@pytest.mark.parametrize(
    ("characters", "status", "limit"),
    [(20_001, "malformed", "20,000"), (1_000_000, "malformed", "500,000"), (17_000_000, "rejected", "16,000,000")],
)
def test_a_reply_past_a_limit_is_refused_by_that_limit(calls, server, characters, status, limit):
    server.script = lambda body: completion(json.dumps(answer_to(body) | {"approach": "a" * characters}))
    [outcome] = ask_ideas(calls, server.model("writer"))
    assert (outcome.status, len(server.requests)) == (status, 1) and limit in outcome.detail
    assert outcome.reply is None or len(outcome.reply.text) < 30_000


def test_calls_go_through_the_proxy_that_the_environment_names_unless_it_says_not_to(calls, server, monkeypatch):
    with ScriptedServer() as proxy:
        monkeypatch.setenv("http_proxy", f"http://me:p%40ss@127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "")
        assert ask_ideas(calls, server.model("writer"))[0].status == "ok" and server.requests == []
        assert base64.b64encode(b"me:p@ss").decode() in proxy.headers[0]
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert ask_ideas(calls, server.model("other"))[0].status == "ok"
    assert len(server.requests) == len(proxy.requests) == 1


@pytest.mark.parametrize("trusted", [True, False])
def test_a_certificate_must_be_trusted_and_a_refused_one_costs_nothing(calls, tmp_path, monkeypatch, trusted):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    # The other tests share one context, which has read its certificates.
    monkeypatch.setattr(httpcore2, "default_ssl_context", httpcore2.default_ssl_context.__wrapped__)
    with ScriptedServer() as server:
        server.get_request = lambda: (
            context.wrap_socket(server.socket.accept()[0], server_side=True),
            ("127.0.0.1", 0),
        )
        model = server.model("writer", retries=0, price={"output": 1}) | {
            "base_url": server.url.replace("http", "https")
        }
        [outcome] = ask_ideas(replace(calls, budget=Budget(1, lambda: 0)), model)
    assert outcome.status == "ok" if trusted else "CERTIFICATE_VERIFY_FAILED" in outcome.detail
    assert calls.ledger.reserved("trial") == (0, 0)


def test_an_interrupt_waits_for_the_only_call_in_flight(calls, server):
    def script(body):
        # The main thread is waiting for this call by then.
        time.sleep(0.2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        time.sleep(0.3)

    server.script, before = script, signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            ask_ideas(replace(calls, grace_seconds=60), server.model("writer"))
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert [one.calls for one in calls.ledger.spend("trial")] == [1]
