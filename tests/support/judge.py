"""A judge on loopback, and one case's `Judges` wired to it."""

import contextlib
import json

from searchbench.config import models
from searchbench.config.settings import Settings
from searchbench.judging.panel import Judges
from searchbench.models.model import Model
from searchbench.transport.budget.prices import ModelPrice
from support.line import line
from support.server import Send

DATE = "2026-03-04"
DIMENSIONS = ("relevance", "correctness", "completeness", "groundedness", "overall")


def rubric(seen):
    return seen.json["response_format"]["json_schema"]["name"]


def material(seen):
    return json.loads(seen.json["messages"][-1]["content"])


def completion(content):
    message = {"role": "assistant", "content": content}
    return {"choices": [{"message": message}], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}


def verdict(label):
    return completion(json.dumps({"reason": f"It is {label}.", "verdict": label}))


def lenient(seen):
    """Pass every short answer but the null control's."""
    return verdict("incorrect" if b"lighthouse" in seen.body else "correct")


def grades(grade, **others):
    return completion(json.dumps({"reason": "Because.", **dict.fromkeys(DIMENSIONS, grade), **others}))


def refusal(status, message):
    return Send({"error": {"message": message}}, status)


def judge_variables(server):
    urls = {f"{name}_BASE_URL": f"{server.url}/{name.lower()}/v1" for name in ("OPENAI", "REQUESTY")}
    return {**urls, "OPENAI_API_KEY": "made-up-openai-key", "REQUESTY_API_KEY": "made-up-requesty-key"}


@contextlib.asynccontextmanager
async def panel(folder, server=None, names=("gpt-5.4-mini",), *, replay=False):
    """`server` stands for both OpenAI and Requesty. The real fetcher reads the pages."""
    variables = judge_variables(server) if server else {}
    async with line(folder, "local_answer", None if replay else variables) as case:
        judges = [
            Model(
                case.transport,
                models.route(name, None, Settings(), for_agent=False),
                price=ModelPrice(input=1, output=1),
                environment=case.environment,
                role="judge",
            )
            for name in names
        ]
        yield Judges(
            models=judges, date=lambda: DATE, read_page=lambda url: case.adapter._read_cited(url, None)
        )
