"""What a server's error means."""

import json

import pytest

from searchbench.models.faults import model_fault
from searchbench.models.routes import ModelTable, route, specify
from searchbench.models.setup_errors import setup_error
from searchbench.transport.calls import Fault, Reply


def error(status, message="No.", /, **fields):
    return Reply(status, {}, json.dumps({"error": {"message": message, **fields}}).encode())


def no_choices(code, message):
    body = {"choices": None, "base_resp": {"status_code": code, "status_msg": message}}
    return Reply(200, {}, json.dumps(body).encode())


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (Reply(200, {}, b'{"output": [], "error": null}'), None),
        (error(429, code="insufficient_quota"), Fault.OUT_OF_CREDIT),
        (error(400, "Your credit balance is too low to access the API."), Fault.OUT_OF_CREDIT),
        (error(200, code=402), Fault.OUT_OF_CREDIT),
        (error(429, "Quota exceeded; check your billing.", status="RESOURCE_EXHAUSTED"), Fault.RATE_LIMIT),
        (error(200, code=429), Fault.RATE_LIMIT),
        (error(413, "Request too large on tokens per minute", code="rate_limit_exceeded"), Fault.RATE_LIMIT),
        (error(413, "Request too large", type="request_too_large"), Fault.BAD_REQUEST),
        (no_choices(1002, "rate limit exceeded(RPM)"), Fault.TRANSIENT),
        (no_choices(1008, "insufficient balance"), Fault.OUT_OF_CREDIT),
        (no_choices(1026, "input new_sensitive"), Fault.BAD_REQUEST),
        (Reply(200, {}, b'{"choices": [{}], "base_resp": {"status_code": 0}}'), None),
        (Reply(200, {}, b'data: {"choices": [{"finish_reason": ""}]}\n\n'), Fault.TRANSIENT),
        (error(400, "The thinking budget was exceeded."), Fault.BAD_REQUEST),
        (error(200, code="context_length_exceeded"), Fault.BAD_REQUEST),
        (error(400, "API key expired. Please renew the API key."), Fault.BAD_KEY),
        (error(529, type="overloaded_error"), Fault.TRANSIENT),
        (Reply(200, {}, b'{"choices": [{"finish_reason": "error"}]}'), Fault.TRANSIENT),
        (Reply(200, {}, b'data: {"type": "error", "code": "rate_limit_exceeded"}\n\n'), Fault.RATE_LIMIT),
    ],
)
def test_an_error_is_read_by_its_meaning(reply, fault):
    assert model_fault(reply) == fault


NO_MODEL, NO_API = "does not know the model m-1", "does not serve"


@pytest.mark.parametrize(
    ("api", "reply", "diagnosis"),
    [
        ("chat", error(404, 'model "m-1" not found, try pulling it first'), NO_MODEL),
        ("chat", Reply(404, {}, b'{"message": "The model `m-1` does not exist."}'), NO_MODEL),
        ("chat", error(404, code="DeploymentNotFound"), NO_MODEL),
        ("anthropic", error(404, "model: m-1", type="not_found_error"), NO_MODEL),
        ("gemini", error(404, "models/m-1 is not found for API version v1beta"), NO_MODEL),
        ("gemini", error(404, "Route POST:/v1beta/models/m-1:generateContent not found"), NO_API),
        ("responses", Reply(405, {}, b"<h1>Method Not Allowed</h1>"), NO_API),
        ("responses", Reply(301, {}, b""), NO_API),
        ("chat", Reply(200, {}, b"<h1>Welcome</h1>"), "does not answer in Chat Completions"),
        ("chat", error(400, "The prompt is too long for this model."), None),
        ("chat", error(400, code="tool_use_failed", failed_generation="Tesla Model 4 does not exist"), None),
    ],
)
def test_a_wrong_setting_is_told_from_a_failed_request(api, reply, diagnosis):
    table = ModelTable(api=api, base_url="http://me:secret@127.0.0.1:9/v1?key=secret", model="m-1")
    found = route("mine", specify("mine", {"mine": table}), table, for_agent=True)

    sentence = setup_error(found, table.base_url, reply)

    if diagnosis:
        assert sentence.startswith(f"the server at http://127.0.0.1:9/v1 {diagnosis}")
    else:
        assert sentence is None
