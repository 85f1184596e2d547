"""Asks a language model at an OpenAI-compatible address what a sentence means."""

import http.client
import json
import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from clc_ros.core.plan import PlanningError
from clc_ros.routing.interpreters import Problem
from clc_ros.routing.interpreters.outside import LONGEST_REPLY, printable
from clc_ros.routing.settings import LanguageModel

KEY_VARIABLE = "CLC_MODEL_KEY"
NAME = "the language model"

_INSTRUCTIONS = """\
You turn the user's sentence into calls for a robot. Reply with one JSON object under the schema.
Prefer one task to several steps. Units are metres, seconds and radians; x is east, y north, z up.
Give null for a value that the sentence does not state. If the sentence is unclear, give no calls \
and a question. If this robot cannot do it, give no calls and a refusal.
"""


@dataclass(frozen=True)
class Chat:
    """It speaks to the configured address alone: no proxy is used and no redirect followed."""

    settings: LanguageModel

    def __call__(self, request: dict[str, Any], problem: Problem) -> Any:
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise PlanningError(f"${KEY_VARIABLE} has characters that no key can have")
        try:
            status, body = self._post(self._payload(request), key, problem)
        except TimeoutError:
            raise
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise PlanningError(f"{NAME} at {self.settings.url} has failed: {cause}") from None
        # A server may quote the key, and what it says is kept. A short one is only a placeholder.
        text = body.decode(errors="replace")
        text = text.replace(key, "[the key]") if len(key) >= 8 else text
        if status != 200:
            raise PlanningError(f"{NAME} answers with HTTP {status}: {printable(text, 200)}")
        return _content(text)

    def _payload(self, request: dict[str, Any]) -> bytes:
        facts = {name: request[name] for name in ("robot", "position", "holding")}
        facts["places"] = {k: each["position"] for k, each in request["world"]["places"].items()}
        facts |= {"hint": request["hint"]["text"]} if request["hint"] else {}
        compact = json.JSONEncoder(separators=(",", ":")).encode
        # What changes comes last, so that a server can keep its work on the rest.
        system = f"{_INSTRUCTIONS}Schema: {compact(request['schema'])}\nFacts: {compact(facts)}"
        described = {"name": "plan", "strict": True, "schema": request["schema"]}
        payload = {
            "model": self.settings.model,
            "messages": [
                {"role": "system", "content": system},
                {"role": "user", "content": request["text"]},
            ],
            "response_format": {"type": "json_schema", "json_schema": described},
        }
        return compact(payload).encode()

    def _post(self, payload: bytes, key: str, problem: Problem) -> tuple[int, bytes]:
        url = urlsplit(self.settings.url)
        kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        connection = kind(url.netloc, timeout=max(problem.seconds_left, 1e-3))
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        try:
            connection.request("POST", f"{url.path.rstrip('/')}/chat/completions", payload, headers)
            with connection.getresponse() as response:
                body = b""
                while part := response.read1(LONGEST_REPLY):
                    body += part
                    if len(body) > LONGEST_REPLY:
                        raise PlanningError(f"the reply of {NAME} is over {LONGEST_REPLY} bytes")
                    if not problem.seconds_left:
                        raise TimeoutError
                return response.status, body
        finally:
            connection.close()


def _content(text: str) -> Any:
    """A reply that was cut short might still parse, as half of what the sentence asks."""
    try:
        choice = json.loads(text)["choices"][0]
        message, ending = choice["message"], choice.get("finish_reason")
        if refusal := message.get("refusal"):
            return {"refusal": refusal}
        if ending not in (None, "stop"):
            raise PlanningError(f"{NAME} did not finish its reply: {printable(str(ending), 40)}")
        content = message["content"].strip()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise PlanningError(f"the reply of {NAME} is malformed: it is no chat completion") from None
    return content.removeprefix("```json").removeprefix("```").removesuffix("```")
