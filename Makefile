PYTHON ?= python3
BIN := .venv/bin

.PHONY: test quick lint demo wheel clean

test: .venv/installed
	$(BIN)/python -m pytest -n 2 --dist worksteal

# The maths, the data, the readers and the rule language: no real files, and no fits of any size.
QUICK := tests/data tests/readers tests/*/test_maths.py tests/*/test_language.py tests/test_*.py
quick: .venv/installed
	$(BIN)/python -m pytest -n 2 --dist worksteal $(QUICK) -k 'not real_files and not examples_run'

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: .venv/installed
	$(BIN)/amsapr demo

wheel:
	rm -rf build dist
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir dist .

clean:
	rm -rf .venv .jax_cache build dist *.egg-info

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
