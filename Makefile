PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo quick test bench results models

demo: .venv/.installed
	$(BIN)/errandry run sorting

quick: .venv/.installed-dev
	$(BIN)/pytest -q -m "not slow"

test: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

bench: .venv/.installed-peers
	for each in commands ticks planners simulator ppo; do $(BIN)/python benchmarks/$$each.py || exit; done

results: .venv/.installed-peers
	for each in sorting qlearning maskable embedding adaptive fetch orders rounds whole_body slam navigation records memory composition stance limits fuzz; do \
		$(BIN)/python benchmarks/$$each.py || exit; \
	done
	mkdir -p build/soak
	$(BIN)/python benchmarks/soak.py pybullet 2000 > build/soak/pybullet.jsonl
	$(BIN)/python benchmarks/soak.py model 100000 > build/soak/model.jsonl
	$(BIN)/python benchmarks/soak.py report build/soak/pybullet.jsonl build/soak/model.jsonl

models: .venv/.installed-dev
	$(BIN)/errandry train sorting --selector q --suite faults --out missions/sorting.q.json
	$(BIN)/errandry train fetch_mug --selector q --suite faults --out missions/fetch_mug.q.json
	for each in sorting fetch_mug; do \
		$(BIN)/errandry train $$each --selector embedding --suite faults --out missions/$$each.embedding.safetensors || exit; \
	done
	$(BIN)/errandry nav train --navigator hybrid --out missions/hybrid.navigation.safetensors
	$(BIN)/errandry nav train --navigator end_to_end --out missions/end_to_end.navigation.safetensors
	$(BIN)/errandry train-stance --out missions/fetch_mug.stance.safetensors
	$(BIN)/errandry train-skills --out missions/fetch_2d.skills.safetensors --table missions/fetch_2d.q.json
	rm missions/*.curve.png

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ .venv/.installed

.venv/.installed-peers: .venv/.installed-dev
	$(BIN)/python -m pip install -q -e '.[peers]'
	touch $@
