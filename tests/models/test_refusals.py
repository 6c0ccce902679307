"""A server that refuses an option is asked again without it, and the run replays."""

import pytest
from support.models import ModelServer, Refused

REFUSALS = {
    "Ollama's effort": ("chat", "thinking", '"qwen2.5" does not support thinking', 400),
    "OpenAI's effort": ("responses", "thinking", "Unsupported parameter: 'reasoning.effort'", 400),
    "Anthropic's thinking": (
        "anthropic",
        "thinking",
        "adaptive thinking is not supported on this model",
        400,
    ),
    "Gemini's thinking": ("gemini", "thinking", "Thinking level is not supported for this model.", 400),
    "temperature": ("chat", "temperature", "Unsupported value: 'temperature' does not support 0", 400),
    "DeepSeek's schema": ("chat", "schema", "This response_format type is unavailable now", 422),
    "Anthropic's schema": (
        "anthropic",
        "schema",
        "output_config.format: Extra inputs are not permitted",
        400,
    ),
    "Gemini's schema": ("gemini", "schema", "JSON mode is not enabled for models/gemma-3", 400),
}


def refusing(serve, api, when, message, status=400):
    def check(asked, seen):
        if when(asked, seen) is not None:
            raise Refused(message, status)

    server = ModelServer(serve, api)
    server.check = check
    return server


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_refused_option_is_left_out_for_the_rest_of_the_case(suite, serve, mine, check_right, refusal):
    api, option, message, status = REFUSALS[refusal]
    server = refusing(serve, api, lambda asked, seen: getattr(asked, option), message, status)
    suite.settings(server.table())

    check_right(mine())

    assert (len(server.seen), server.refused) == (4, [message])


def test_the_limit_is_renamed_for_a_server_that_asks_for_that(suite, serve, mine, check_right):
    message = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    server = refusing(serve, "chat", lambda asked, seen: seen.json.get("max_tokens"), message)
    suite.settings(server.table())

    check_right(mine())

    assert [seen.json.get("max_completion_tokens") for seen in server.seen] == [None, 6000, 6000, None, 4000]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--reasoning-effort", "hihg"], "Invalid reasoning effort"),
        (["--protocol", "1", "--reasoning-effort", "off"], "Invalid schema for response_format"),
        ([], "Invalid prompt: see https://docs.example/guides/reasoning#advice-on-prompting"),
    ],
    ids=["the user's effort", "a schema that alone names the fields", "a word in a link"],
)
def test_other_refusals_are_reported_and_not_worked_around(suite, serve, mine, flags, message):
    server = refusing(serve, "responses", lambda asked, seen: True, message)
    suite.settings(server.table())

    result = mine(*flags)

    assert (len(server.seen), f"HTTP 400 {message}" in result.out) == (1, True), result
