# `make demo` and `make test` share one optimised build, and install what they need first.
export PATH := $(PATH):$(HOME)/.cargo/bin
BINARY = $(or $(CARGO_TARGET_DIR),target)/release/rewardsmith

.PHONY: demo test check build setup

demo: build
	$(BINARY) build pipelines/demo.toml -o out --lock out/demo.lock
	$(BINARY) verify out/demo/0.1.0-draft

test: setup
	cargo test --release --workspace

check: setup
	cargo fmt --check
	cargo clippy --all-targets -- -D warnings

build: setup
	cargo build --release --workspace

setup:
	@scripts/setup.sh
