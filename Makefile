PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/installed
	mkdir -p out
	$(BIN)/periodfit fit sample_data/co2.csv --horizon 10y -o out/forecast.csv --plot out/forecast.png
	$(BIN)/periodfit spectrum sample_data/co2.csv --format table --plot out/spectrum.png --quiet
	@echo "Wrote out/forecast.csv, out/forecast.png and out/spectrum.png"

test: .venv/installed
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The peers hold pandas back, so they get an environment of their own.
bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.speed $(CORPUS)

.venv/installed: EXTRAS = dev
.venv-bench/installed: EXTRAS = dev,bench
.venv/installed .venv-bench/installed: pyproject.toml
	test -x $(@D)/bin/python || $(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[$(EXTRAS)]'
	touch $@
