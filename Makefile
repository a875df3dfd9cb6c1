PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
STUBS ?= clients/python

# The tests start hundreds of processes, which must not each compile their imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test programs gpu drills fuzz lint stubs benchmarks constraints

demo: $(VENV)/.run
	$(BIN)/handrail demo --out demo-report

test:
	$(MAKE) -j 2 programs lint
	$(BIN)/pytest -n 3 --dist loadfile

programs:
	scripts/install-system-programs

gpu: $(VENV)/.test
	$(BIN)/pytest -m gpu

drills: $(VENV)/.test programs
	$(BIN)/pytest -m drill -s

fuzz: $(VENV)/.test
	$(BIN)/pip install --quiet -c constraints.txt atheris
	mkdir -p $(VENV)/corpus
	$(BIN)/python tests/rules/fuzz_parser.py -max_total_time=600 -max_len=1500 -timeout=10 $(VENV)/corpus examples/rules

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint protos
	$(BIN)/buf format --diff --exit-code protos

stubs:
	$(BIN)/python -m grpc_tools.protoc -Iprotos --python_out=$(STUBS) --pyi_out=$(STUBS) protos/handrail/v1/*.proto

benchmarks: $(VENV)/.test
	$(BIN)/pip install --quiet -c constraints.txt -e ".[benchmarks]"

constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(VENV)/.run: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

# Most of these packages' modules are never imported, so compiling them all would waste minutes.
$(VENV)/.test: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e ".[orange,postgres,test]"
	touch $@ $(VENV)/.run
