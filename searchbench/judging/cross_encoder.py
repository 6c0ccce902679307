"""`--judge local`: a cross-encoder that grades hits in this process, for free.

It speaks chat completions, so its verdicts are recorded like any judge's and replay needs no model.
"""

import asyncio
from bisect import bisect_right
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import httpx

from searchbench.errors import UsageError
from searchbench.files import dumps, loads
from searchbench.importing import describe_error
from searchbench.models.routes import APIS, ModelSpec, Route

NAME = "local"
RUBRIC = "usefulness"
"""The one rubric that it can follow."""
DEFAULT_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"

_CUTS = (-4, 0, 4)
"""The logits from which a hit has the grades 1, 2 and 3."""
_TOKENS = 512
_WORKER = ThreadPoolExecutor(1, thread_name_prefix="searchbench-judge")


def specify(name: str) -> ModelSpec | None:
    """Return the spec of `local` or of `local:NAME_OR_FOLDER`, and None for any other name."""
    prefix, _, model = name.partition(":")
    return ModelSpec(api="chat", model=model or DEFAULT_MODEL, prefix=NAME) if prefix == NAME else None


def is_local(spec: ModelSpec | None) -> bool:
    return spec is not None and spec.prefix == NAME


def route(name: str, spec: ModelSpec) -> Route:
    url = f"http://{NAME}.invalid/v1"
    return Route(
        name=name, model=spec.model, api=APIS["chat"], base_url=url, handler=partial(_respond, spec.model)
    )


@cache
def load(model: str) -> Callable[[str, str], float]:
    """Return a function from a question and a text to the model's logit. The first call may download it."""
    try:
        import torch
        import transformers
    except ImportError:
        raise UsageError(
            f'The judge `{NAME}` needs an extra: run `pip install ".[local]"` in searchbench\'s clone, '
            "or name a language model with --judge."
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = str(Path(model).expanduser()) if model.startswith("~") else model
    try:
        # A run may be someone else's, so its model is never code or a pickle.
        network, found = transformers.AutoModelForSequenceClassification.from_pretrained(
            source, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except Exception as error:
        raise UsageError(
            f"The judge's model {model} cannot be loaded ({describe_error(error)}); after `{NAME}:` give a "
            "name on the Hugging Face Hub or a folder, with safetensors weights."
        ) from None
    # Any encoder loads, with a random layer on top that would give random grades.
    if found["missing_keys"] or network.config.num_labels != 1:
        raise UsageError(f"{model} is not a cross-encoder with one score; name one such as {DEFAULT_MODEL}.")

    def logit(question: str, text: str) -> float:
        tokens = tokenizer([question], [text], truncation=True, max_length=_TOKENS, return_tensors="pt")
        with torch.inference_mode():
            return float(network(**tokens).logits)

    return logit


async def _respond(model: str, request: httpx.Request) -> httpx.Response:
    hit = loads(loads(request.content)["messages"][-1]["content"])
    pair = hit["question"], f"{hit['title']} {hit['text']}".strip()
    logit = await asyncio.get_running_loop().run_in_executor(_WORKER, lambda: load(model)(*pair))
    verdict = {"reason": f"Its score is {logit:.1f}.", "grade": bisect_right(_CUTS, logit)}
    message = {"role": "assistant", "content": dumps(verdict).decode()}
    return httpx.Response(200, json={"choices": [{"message": message, "finish_reason": "stop"}]})
