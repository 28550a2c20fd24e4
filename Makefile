PYTHON ?= python3
BIN := .venv/bin

.PHONY: test quick lint demo wheel clean

test: .venv/installed
	$(BIN)/python -m pytest -n 2 --dist loadfile

# The maths, the data, the readers and the rule language: no real files, and no fits of any size.
QUICK := tests/data tests/readers tests/*/test_maths.py tests/*/test_language.py tests/test_*.py
quick: .venv/installed
	$(BIN)/python -m pytest -n 2 --dist loadfile $(QUICK) -k 'not real_files and not examples_run'

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: .venv/installed
	$(BIN)/amsapr demo

wheel: .venv/installed
	rm -rf build dist
	$(BIN)/python -m build --wheel

clean:
	rm -rf .venv build dist *.egg-info

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
