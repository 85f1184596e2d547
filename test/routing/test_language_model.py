"""The protocol, against a server on loopback that says what each test tells it to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import ValidationError
from support.routing import FERRY, Yard, ferry

from clc_ros.routing.decision import Request
from clc_ros.routing.settings import LanguageModel

SENTENCE = Request(text='Go to the "gate", at two metres')
GO = {"task": "ferry", "arguments": {"to": "gate", "height": 2}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.append((self.path, self.headers, body))
        if self.server.reply is None:
            self.server.ending.wait()
            return
        status, text = self.server.reply
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.ending, made.handle_error = threading.Event(), lambda *_: None
        threading.Thread(target=made.serve_forever, args=(0.01,), daemon=True).start()
        yield made
        made.ending.set()
        made.shutdown()


@pytest.fixture
def ask(server, tmp_path, envelope):
    def decide(reply, request=SENTENCE, **settings):
        server.reply, server.heard = reply, []
        model = {"url": f"http://127.0.0.1:{server.server_port}/v1/", "model": "small"}
        decide.yard = Yard(tmp_path, envelope, language_model=model, **settings)
        decide.yard.add(ferry("quick"))
        decide.yard.add(ferry("unproven"), grade="replay-passed")
        return decide.yard.decide(request)

    return decide


def completion(content, ending="stop", **message):
    message["content"] = content if isinstance(content, str | None) else json.dumps(content)
    return 200, json.dumps({"choices": [{"message": message, "finish_reason": ending}]})


def calls(*each):
    return completion({"calls": each, "question": None, "refusal": None})


def objects_in(schema):
    if isinstance(schema, dict) and schema.get("type") == "object":
        yield schema
    for inner in schema.values() if isinstance(schema, dict) else schema:
        yield from objects_in(inner) if isinstance(inner, dict | list) else ()


def test_it_is_off_by_default_and_only_ever_reads_sentences(tmp_path, envelope, ask, server):
    assert "language_model.url" in Yard(tmp_path, envelope).decide(SENTENCE).reason
    assert ask(calls(GO), Request("ferry", {"to": "well", "height": 2})).mode == "interpreter"
    assert ask(calls(GO), Request(text="go", latency="L3")).mode == "reflex"
    assert not server.heard


def test_the_request_is_a_chat_completion_under_a_strict_schema(ask, server, monkeypatch):
    monkeypatch.setenv("CLC_MODEL_KEY", "a-made-up-key")
    ask(calls(GO))
    ((path, headers, body),) = server.heard
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", "Bearer a-made-up-key")
    assert body["messages"][-1] == {"role": "user", "content": SENTENCE.text}
    schema = body["response_format"]["json_schema"]["schema"]
    for each in objects_in(schema):
        assert (each["required"], each["additionalProperties"]) == ([*each["properties"]], False)
    assert "quick" in str(schema) and "unproven" not in str(schema)
    assert "made-up" not in ask((401, "a-made-up-key is wrong")).reason


def test_its_calls_pass_every_check_like_the_users_own(ask):
    photo = {"step": "action", "arguments": {"name": "photo"}}
    high = {"skill": "quick", "arguments": {"to": "gate", "height": 5}}
    beyond = {"step": "goto", "arguments": {"to": [0, 0, 30], "speed": None}}
    decision = ask(calls(photo, {"step": "land"}, GO, high, beyond))
    assert not decision.plan and decision.requests[1].arguments == FERRY.arguments
    modes = [ask.yard.decide(each).mode for each in decision.requests]
    assert modes == ["interpreter", "skill", "refused", "refused"]


@pytest.mark.parametrize(
    ("reply", "mode", "cause"),
    [
        ((500, "out of memory"), "refused", "HTTP 500: out of memory"),
        ((307, ""), "refused", "HTTP 307"),
        ((200, "<html>"), "refused", "no chat completion"),
        ((200, "x" * 300_000), "refused", "is over"),
        (completion(None), "refused", "no chat completion"),
        (completion("Certainly!"), "refused", "malformed"),
        (completion({"calls": [GO]}, "length"), "refused", "did not finish"),
        (completion(None, refusal="I will not"), "refused", "refuses: I will not"),
        (completion({"calls": [], "question": "Which gate?"}), "ask", "Which gate?"),
        (calls(), "refused", "needs `calls`"),
        (calls(*[GO] * 31), "refused", "30"),
        (calls({"task": "ferry", "arguments": {"to": "gate", "height": None}}), "ask", "height"),
        (calls(GO, {"task": "ferry", "arguments": {"to": "moon"}}), "refused", "no place"),
        (calls({"task": "alarm"}), "ask", "critical"),
        (calls({"step": "action", "arguments": {"name": "siren"}}), "refused", "no action"),
        (calls({"skill": "unproven", "arguments": GO["arguments"]}), "refused", "no skill"),
        (calls(GO | {"approved_by": "me"}), "refused", "unknown key"),
        (calls({"step": "approve"}), "refused", "no step"),
        (completion({"calls": [GO], "envelope": {"margin": 0}}), "refused", "unknown key"),
    ],
    ids=lambda each: str(each)[:16],
)
def test_any_other_reply_ends_in_a_hold_with_its_cause(ask, server, reply, mode, cause):
    decision = ask(reply)
    assert (decision.mode, decision.plan, decision.requests) == (mode, [], [])
    assert cause in decision.reason and len(server.heard) == 1


def test_silence_ends_at_the_deadline(ask):
    assert "before its deadline" in ask(None, deadline=0.05).reason


@pytest.mark.parametrize("url", ["localhost:8080", "ftp://a/v1", "http://u:p@a/v1", "http://a:x"])
def test_an_address_must_be_plain(url):
    with pytest.raises(ValidationError):
        LanguageModel(url=url, model="small")
