# Each target sets up .venv first if it must. README.md gives the same commands without make.
PYTHON ?= $(firstword $(foreach name,python3 python3.13 python3.12 python3.11 python,$(shell \
	$(name) -c 'import sys; sys.version_info >= (3, 11) and print("$(name)")' 2>/dev/null)))
# More than the cores of a small machine, since many tests wait for a server or another process.
WORKERS ?= 4
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# The tests start pytest many times, and compiling the package anew each time doubles their length.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: bench test lint perf simulate demo pins real cranfield

bench: .venv/.bench  ## Replay the demo and print its overview
	$(BIN)/pytest --run demo -m "not contract" -qq

test: lint  ## Lint, types, the project's own tests, and the demo's replay
	GITHUB_STEP_SUMMARY= $(BIN)/pytest --run demo -q
	$(BIN)/pytest tests -q -n $(WORKERS) --dist worksteal -m "not opt_in"

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

perf: .venv/.perf  ## Measure the ratios in docs/performance.md
	$(BIN)/python -m scripts.perf

simulate: .venv/.bench  ## Measure the error rates in docs/statistics.md
	$(BIN)/python -m scripts.simulate

demo: .venv/.dev  ## Make the demo's data and recordings from nothing, for free
	$(BIN)/python -m scripts.demo_data
	rm -rf cassettes/demo reports/demo
	$(BIN)/pytest --run demo -q --execute --concurrency 1 --trials 1 -k "local or no_search" --model baseline --judge overlap \
		--dataset=benchmarks/datasets/companies.json --dataset=benchmarks/datasets/demo/lookup.json \
		--dataset=benchmarks/datasets/demo/answers.json --dataset=benchmarks/datasets/demo/citations.json

pins:  ## Rewrite constraints.txt for every platform and extra
	uv pip compile --quiet --upgrade --universal --all-extras --python-version 3.11 --no-annotate --no-header \
		pyproject.toml --output-file constraints.txt

cranfield: .venv/.dev .venv/.local  ## Measure the local judge against people, as in docs/relevance.md
	PATH="$$PATH:$(CURDIR)/.tools/bin" SEARCHBENCH_REQUIRE_ALL=1 $(BIN)/pytest tests/benchmarks/relevance -q -m opt_in

GGUF ?= .real/smollm2.gguf
real: .venv/.dev .real/tools/.installed $(GGUF)  ## Run a real model on a real Meilisearch; GGUF=path names your own
	PATH="$(CURDIR)/.real/tools/bin:$$PATH" SEARCHBENCH_GGUF="$(abspath $(GGUF))" SEARCHBENCH_REQUIRE_ALL=1 \
		$(BIN)/pytest tests/real -q --basetemp=.real/runs

.real/tools/.installed:
	@command -v micromamba >/dev/null || { echo "make real needs micromamba, to install llama.cpp and Meilisearch \
	from conda-forge; install it and put it on PATH."; exit 1; }
	micromamba create --quiet --yes --prefix "$(CURDIR)/.real/tools" --override-channels --channel conda-forge \
		llama.cpp=9222 meilisearch=1.5.1
	@touch $@

.real/smollm2.gguf: tests/real/make_gguf.py tests/real/chat.jinja | $(BIN)/python
	$(BIN)/python -m venv .real/venv
	.real/venv/bin/pip install --quiet --disable-pip-version-check --constraint constraints.txt gguf==0.19.0 huggingface-hub
	.real/venv/bin/python tests/real/make_gguf.py $@

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "searchbench needs Python 3.11 or later; install it, or set PYTHON=..."; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.bench: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/.dev .venv/.local .venv/.perf: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[$*]"
	@touch $@ .venv/.bench
