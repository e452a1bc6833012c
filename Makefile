PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PIP = -m pip install --quiet --disable-pip-version-check
PYTEST = -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-all test-lowest lint bench lock

demo: .venv/installed
	mkdir -p out
	$(BIN)/periodfit fit sample_data/co2.csv --horizon 10y -o out/forecast.csv --plot out/forecast.png
	$(BIN)/periodfit spectrum sample_data/co2.csv --format table --plot out/spectrum.png --quiet
	@echo "Wrote out/forecast.csv, out/forecast.png and out/spectrum.png"

test: .venv/installed
	$(BIN)/python $(PYTEST) -m 'not slow'

test-all: .venv/installed
	$(BIN)/python $(PYTEST)

# All the tests, with every dependency at the lower bound that pyproject.toml declares.
test-lowest: .venv-lowest/installed
	.venv-lowest/bin/python $(PYTEST)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The peers hold numpy back, so they get an environment of their own.
bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.speed $(CORPUS) $(if $(TRAINING),--training $(TRAINING))

# Moves the development environment to the newest releases.
lock:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python $(PIP) --editable '.[dev]'
	$(BIN)/python -m pip freeze --exclude periodfit > requirements.lock
	touch .venv/installed

build/lowest.txt: pyproject.toml
	mkdir -p build
	sed -nE '/^\[project\]/,$$ s/.*"([a-z-]+)(\[[a-z]+\])?>=([0-9.]+).*/\1==\3/p' pyproject.toml > $@

.venv/installed: requirements.lock
.venv/installed: WANTED = --constraint requirements.lock --editable '.[dev]'
.venv-lowest/installed: build/lowest.txt
.venv-lowest/installed: WANTED = --constraint build/lowest.txt --editable '.[test]'
.venv-bench/installed: WANTED = --editable '.[dev,bench]'
.venv/installed .venv-lowest/installed .venv-bench/installed: pyproject.toml
	test -x $(@D)/bin/python || $(PYTHON) -m venv $(@D)
	$(@D)/bin/python $(PIP) $(WANTED)
	touch $@
