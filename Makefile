PYTHON ?= python3
VENV ?= .venv
DATA ?= ../shared/data
BIN := $(VENV)/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
TRAIN := $(BIN)/dementia-risk train
# The FHIR search engine that some tests run against. Without npm, they skip.
MEDPLUM := tests/web/medplum
SEARCH_ENGINE := $(if $(shell command -v npm),$(MEDPLUM)/node_modules/.installed)

.PHONY: run test lint extras models studies openapi bench image

run: $(VENV)/.base
	$(BIN)/dementia-risk serve

test: $(VENV)/.dev $(SEARCH_ENGINE)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# PyTorch and Spark are large. Without them, their tests skip.
extras: $(VENV)/.dev
	$(PIP) --editable ".[sequence,spark]"

models: $(VENV)/.dev
	for id in thin caide caide-apoe ukbdrs ukbdrs-apoe; do \
		$(TRAIN) training/recipes/$$id.yaml -o models/$$id || exit; done
	for id in paquid-5y paquid-10y paquid-mmse-5y paquid-mmse-10y; do \
		$(TRAIN) training/recipes/$$id.yaml --data $(DATA)/cohorts/paquid_2561/paquid_2561.csv \
			-o models/$$id || exit; done
	mkdir -p build
	$(BIN)/python training/recipes/french_cohorts.py $(DATA)/cohorts/paquid_1000/paquid_1000.csv \
		$(DATA)/cohorts/three_city_500/three_city_500.csv build/french.csv
	$(TRAIN) training/recipes/age-sex.yaml --data build/french.csv -o models/age-sex
	$(BIN)/python training/recipes/nhanes_screen.py $(DATA)/cohorts/nhanes_2011_2014/nhanes_2011_2014.csv build/nhanes.csv
	$(TRAIN) training/recipes/nhanes-screen.yaml --data build/nhanes.csv -o models/nhanes-screen

STUDIES := training/recipes/studies
studies: $(VENV)/.dev
	mkdir -p build/studies
	$(BIN)/python $(STUDIES)/paquid_visits.py $(DATA)/cohorts/paquid_500/paquid_500.csv build/studies/visits.csv
	for id in paquid-visits-risk paquid-visits-change; do \
		$(TRAIN) $(STUDIES)/$$id.yaml --data build/studies/visits.csv -o build/studies/$$id --study || exit; done
	$(BIN)/dementia-risk compare $(STUDIES)/csf.yaml --each-learner -o build/studies/csf \
		--data $(DATA)/cohorts/csf_craig_schapiro/csf_craig_schapiro.csv

bench: extras
	$(BIN)/python -m bench $(ONLY)

openapi: $(VENV)/.dev
	$(BIN)/python -m dementia_risk.web.openapi > openapi.yaml

image:
	deploy/prove-image.sh

$(MEDPLUM)/node_modules/.installed: $(MEDPLUM)/package.json
	cd $(MEDPLUM) && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel error
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable ".[train,genetics,postgres,dev]"
	touch $@
