PYTHON ?= python3
# Colab's Python if this machine has it, and otherwise ours.
COLAB_PYTHON ?= $(shell PYENV_VERSION=3.13 python3.13 -c "import sys; print(sys.executable)" \
	2>/dev/null || echo $(PYTHON))
# For Jupyter, in `make mark` and `make lab`: OPTIONS=--allow-root, for example.
OPTIONS =
BIN := $(CURDIR)/.venv/bin
PYTEST := pytest -n 2 --dist loadgroup --no-loadscope-reorder --durations 10
export PATH := $(BIN):$(PATH)

.PHONY: demo mark lab colab test test-all test-hub lint pins prove bench bench-all

demo: .venv/.course
	course demo

mark: .venv/.course
	test -e demo || course demo
	cd demo && course mark 02-univariate-lab $(OPTIONS)

lab: .venv/.course
	test -e gradebook.db || course build
	test -e work || cp -R release work
	cd work && jupyter lab $(OPTIONS)

colab: .venv/colab/.made

test: .venv/.dev colab
	$(PYTEST) -m "not slow"

test-all: .venv/.dev colab
	$(PYTEST)

test-hub: .venv/.dev
	REQUIRE_HUB=1 pytest tests/hub

lint: .venv/.dev
	ruff check .
	ruff format --check .
	mypy
	lint-imports --no-cache

pins: .venv/.course
	pip install --quiet uv
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --fork-strategy fewest \
		--no-annotate --custom-compile-command "make pins" pyproject.toml --output-file constraints.txt

prove: .venv/.course
	course check --thorough

bench: .venv/.dev
	python -m benchmarks.autograde

bench-all: .venv/.dev
	python -m benchmarks.commands
	python -m benchmarks.lms

.venv/.course: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch .venv/.course $@

.venv/colab/.made: tests/course/colab-requirements.txt
	$(COLAB_PYTHON) -m venv --clear .venv/colab
	.venv/colab/bin/pip install --quiet --no-compile --requirement $<
	touch $@
