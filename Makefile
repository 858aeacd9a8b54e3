# Everything is installed under this folder. Python 3.11+ and Rust are all that is needed.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --reinstall-package grepseek
KERNEL := pyproject.toml $(wildcard rust/Cargo.* client/Cargo.*) $(shell find rust/src client/src -name '*.rs')
CARGO := --manifest-path rust/Cargo.toml

.PHONY: demo setup test lint learn tiny rg-without-pcre2

demo: .venv/core.installed $(BIN)/rg
	$(BIN)/grepseek ask "Who designed the Sydney Opera House?"

setup: .venv/all.installed $(BIN)/rg

test: setup
	$(BIN)/pytest -q

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	cargo fmt $(CARGO) --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy $(CARGO) --locked --all-targets --features python -- -D warnings
	cargo fmt --manifest-path client/Cargo.toml --check
	cargo clippy --manifest-path client/Cargo.toml --locked -- -D warnings

learn: setup
	$(BIN)/python -m benchmarks.learn.run

tiny: setup
	$(BIN)/python -m benchmarks.tiny.run

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/core.installed: $(KERNEL) | $(BIN)/uv
	@echo "Building the kernel. The first time takes a few minutes."
	$(INSTALL) -e .
	@touch $@

.venv/all.installed: $(KERNEL) | $(BIN)/uv
	@echo "Building the kernel and installing every extra but verl. The first time takes a few minutes."
	$(INSTALL) -e '.[local,train,ray,bench]' --group dev
	@touch $@ .venv/core.installed

# PCRE2, for rg -P, is compiled from the crate's own copy. An rg that was built without it is replaced.
.tools/bin/rg: $(if $(shell .tools/bin/rg --pcre2-version >/dev/null 2>&1 && echo has),,rg-without-pcre2)
	PCRE2_SYS_STATIC=1 cargo install ripgrep --version '^15' --features pcre2 --locked --force --root .tools

$(BIN)/rg: .tools/bin/rg | $(BIN)/uv
	ln -sf ../../.tools/bin/rg $@
