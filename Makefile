# Every target sets up .venv for itself. `make serve ARGS="--port 9000"` passes flags on.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := deploy/install-torch.sh $(BIN)/python && $(BIN)/python -m pip install --constraint constraints.txt
COMPILE := $(BIN)/python -m compileall -q models service # which pip leaves out of an editable install
SOURCES := pyproject.toml setup.py constraints.txt $(wildcard models/dragoman/kernels/cpu/csrc/*)
# Two processes, whose idle torch threads must sleep and not spin. ARGS="-n 0" runs in one.
PYTEST := OMP_WAIT_POLICY=passive $(BIN)/pytest -n 2 --dist loadgroup

.PHONY: serve test test-slow test-gpu benchmark-gpu lint dashboard constraints

serve: $(VENV)/.installed
	@exec $(BIN)/dragoman serve $(ARGS)

test: lint
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(VENV)/.installed-dev
	$(PYTEST) -m slow $(ARGS)

# These two install nothing. They need only torch, Triton, transformers and sentencepiece.
GPU_PYTHON := PYTHONPATH=models:.:tests $(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON))

test-gpu:
	$(GPU_PYTHON) -c "import sys, torch; torch.cuda.is_available() or sys.exit('torch finds no GPU')"
	$(GPU_PYTHON) -m unittest discover --verbose --start-directory tests/gpu

benchmark-gpu:
	$(GPU_PYTHON) -m loadtests.gpu $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

dashboard: $(VENV)/.installed-dev
	$(BIN)/python deploy/grafana/dashboard.py > deploy/grafana/dashboards/dragoman.json

# Pins what .venv holds now. torch's CPU and CUDA builds share a version and differ in suffix.
# Triton is left out, because the CUDA build pins its own.
constraints: $(VENV)/.installed-dev
	$(BIN)/python -m pip freeze --exclude-editable | sed -e 's/+.*//' -e '/^triton=/d' > constraints.txt

# A failed try leaves no $@, or the next one would take an environment without pip for a whole one.
$(BIN)/python:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11, 5) or sys.exit('This needs Python 3.11.5 or later. Name one, as in: make PYTHON=python3.12')"
	$(PYTHON) -m venv $(VENV) || { rm -f $(BIN)/python*; exit 1; }

$(VENV)/.installed: $(SOURCES) | $(BIN)/python
	@echo "Installing into $(VENV). The first time takes a few minutes."
	$(INSTALL) --editable .
	@$(COMPILE)
	@touch $@

$(VENV)/.installed-dev: $(SOURCES) | $(BIN)/python
	@echo "Installing into $(VENV), with the test tools. The first time takes a few minutes."
	$(INSTALL) --editable ".[dev]"
	@$(COMPILE)
	@touch $(VENV)/.installed $@
