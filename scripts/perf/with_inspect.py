"""The same cases in Inspect AI's ordinary tool loop: `python -m scripts.perf.with_inspect IN_FLIGHT`.

Its settings are the defaults, but for the display, which is off. The tool has a connection pool for each
case, as ours does: one that all cases share costs more CPU.
"""

# Inspect AI is not among the development dependencies.
# mypy: disable-error-code="import-not-found, untyped-decorator"

import os
import sys
from pathlib import Path

import httpx
import inspect_ai
import orjson
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import Generate, Solver, TaskState, solver, system_message
from inspect_ai.tool import Tool, tool

from scripts.perf import content
from searchbench import CompanySet


@tool
def web_search(http: httpx.AsyncClient) -> Tool:
    async def execute(query: str) -> str:
        """Search the web. Returns the URL, title and a snippet of each of the best pages.

        Args:
            query: What to search for.
        """
        request = {"query": query, "limit": content.HITS, "index": 0}
        return (await http.post(os.environ["ACME_BASE_URL"] + "/search", json=request)).text

    return execute


@solver
def search_and_answer() -> Solver:
    ssl_context = httpx.create_ssl_context()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        async with httpx.AsyncClient(verify=ssl_context, timeout=60) as http:
            state.tools = [web_search(http)]
            return await generate(state)

    return solve


def main(in_flight: int) -> None:
    questions = orjson.loads(Path("questions.json").read_bytes())
    task = inspect_ai.Task(
        dataset=[Sample(input=question, target="Systems") for question in questions],
        solver=[system_message(CompanySet.task), search_and_answer()],
        scorer=includes(),
    )
    [log] = inspect_ai.eval(
        task,
        model=f"openai/{content.MODEL}",
        model_args={"responses_api": True, "responses_store": False},
        reasoning_effort="medium",
        reasoning_summary="none",  # or it would spend a call on finding out whether it may have them
        max_connections=in_flight,
        display="none",
    )
    if log.status != "success":
        sys.exit(str(log.error))


if __name__ == "__main__":
    main(int(sys.argv[1]))
