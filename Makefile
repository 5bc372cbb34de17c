VENV ?= .venv
PYTHON = $(VENV)/bin/python
CONSTRAINTS ?= constraints.txt
# One more than two cores, since some tests wait.
JOBS ?= 3
HOST ?= 127.0.0.1
PORT ?= 8790
# A folder of labelled cases for the benchmarks, in place of generated ones; see docs/benchmarks.md.
DATA ?=
BENCHMARKS ?= math golds instructions mix growth judge code languages asserts step transfer overhead scaling inspect shapes

.PHONY: serve test test-install lint bench fuzz

serve: $(VENV)/.installed
	exec $(VENV)/bin/reward-service serve --host $(HOST) --port $(PORT)

# Without cached bytecode, each server that a test starts would compile the source anew.
test: $(VENV)/.installed
	PYTHONDONTWRITEBYTECODE= $(PYTHON) -m pytest -q -n $(JOBS) --dist worksteal

test-install: $(VENV)/.installed
	$(PYTHON) -m pytest tests/install

lint: $(VENV)/.installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# The baselines need these: Google's checkers, and release 0.1.0.
bench: $(VENV)/.installed
	$(PYTHON) -m pip install -q -c constraints.txt --no-deps lm-eval
	$(PYTHON) -m pip install -q -c constraints.txt nltk langdetect immutabledict pydantic-settings structlog
	set -e; for name in $(BENCHMARKS); do $(PYTHON) -m loadtest.bench_$$name $(if $(DATA),--data $(DATA)); done

FUZZ_SECONDS ?= 60
fuzz: $(VENV)/.installed
	$(PYTHON) -m pip install -q -c constraints.txt atheris
	set -e; for target in tests/fuzz/fuzz_*.py; do \
		$(PYTHON) -m tests.fuzz.$$(basename $$target .py) -max_total_time=$(FUZZ_SECONDS); done

$(VENV)/.installed: pyproject.toml trainer_client/pyproject.toml $(CONSTRAINTS)
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install -q -c $(CONSTRAINTS) -e '.[dev]' -e ./trainer_client
	touch $@

include examples/training.mk
include deploy/deploy.mk
