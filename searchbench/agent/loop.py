"""The tool loop."""

from dataclasses import replace

from searchbench.agent.answers import AnswerForm
from searchbench.agent.prompts import PROMPTS
from searchbench.agent.settings import AgentSettings
from searchbench.agent.tools import Toolbox
from searchbench.agent.transcript import Form, Transcript, read_answer
from searchbench.files import dumps
from searchbench.models.apis.base import Completion, Request, Schema
from searchbench.models.model import Model, ModelError
from searchbench.search.adapter import Adapter

_FRAMING_TOKENS = 500
"""An upper bound on the tokens that a server adds around the new messages of a turn."""
_OUT_OF_TOKENS = ("max_output_tokens", "max_tokens", "length")


class Agent:
    """The fixed agent. It is given the question's text and an adapter, and so sees no gold and no vendor."""

    def __init__(self, model: Model, settings: AgentSettings) -> None:
        self.model = model
        self.settings = settings
        self._prompts = PROMPTS[settings.protocol]

    async def run(self, question: str, adapter: Adapter, *, answer: type[Form]) -> Transcript[Form]:
        tools, name = Toolbox(adapter, self.settings), self.model.route.name
        try:
            last = await self._converse(question, tools, answer)
        except ModelError as error:
            return Transcript.failed("model_failed", f"the model {name} failed: {error}")
        transcript = self._read(last, answer)
        if last.cut_off and (transcript.error or not self.model.tolerant):
            fix = "; raise --max-output-tokens" if last.cut_off.lower() in _OUT_OF_TOKENS else ""
            error_text = f"the model {name} failed: its reply was cut off ({last.cut_off}){fix}"
            return Transcript.failed("model_failed", error_text, last.text)
        if adapter.can_search and not tools.searched:
            errors = (search.error for search in adapter.searches if search.error)
            failure = next(errors, f"the model {name} asked for none")
            return Transcript.failed("no_search_succeeded", f"no search succeeded: {failure}", last.text)
        return replace(transcript, error=transcript.error and f"the model {name} failed: {transcript.error}")

    async def _converse(self, question: str, tools: Toolbox, answer: type[AnswerForm]) -> Completion:
        api, prompts, settings = self.model.api, self._prompts, self.settings
        schema = Schema(answer.format_name, answer.json_schema, essential=prompts.form is None)
        messages = [api.user(question)]
        request = Request(
            instructions=prompts.instructions(answer, tools.rules, settings.max_turns),
            messages=messages,
            tools=tools.definitions,
            schema=schema if schema.essential else None,
            max_output_tokens=settings.max_output_tokens,
            reasoning_effort=None if settings.reasoning_effort == "off" else settings.reasoning_effort,
        )
        input_tokens, closing = None, None
        for number in range(1, settings.max_turns if request.tools else 1):
            turn = await self.model.complete(request, input_tokens=input_tokens)
            request, reply, closing = turn.request, turn.completion, prompts.last_turn
            results = []
            if reply.calls:
                results = api.results(reply.calls, await tools.run(reply.calls, number))
            elif reply.malformed_call:
                results = [api.user(prompts.malformed_call)]
            elif not (prompts.unreadable and tools.searched and self._read(reply, answer).error):
                return reply
            messages += [*reply.messages, *results]
            # The cap needs a bound: the tokens counted so far, and at most one for each new byte.
            added = len(dumps(results)) + _FRAMING_TOKENS
            input_tokens = turn.usage.input + turn.usage.output + added if turn.usage else None
            if not results:
                closing = prompts.unreadable
                break
        if closing:
            messages.append(api.user(closing))
        request = replace(request, may_call_tools=False, schema=schema)
        return (await self.model.complete(request, input_tokens=input_tokens)).completion

    def _read(self, reply: Completion, answer: type[Form]) -> Transcript[Form]:
        return read_answer(self.model.json_in(reply), answer, text=reply.text)
