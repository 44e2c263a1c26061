# Each target sets up .venv first. All it needs is Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
ORDERS := generated_examples/orders/orders

.PHONY: demo test test-spark minio lint examples installs

demo: $(INSTALLED)
	$(BIN)/rowmill load -s $(ORDERS).xsd -d $(ORDERS).load.xml $(ORDERS).xml -o out --if-exists replace

test: $(INSTALLED)
	-command -v minio >/dev/null || ! command -v micromamba >/dev/null || $(MAKE) minio
	$(BIN)/python -m pytest -n auto

test-spark: $(INSTALLED)  # needs Java 17 or later
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[spark]"
	$(BIN)/python -m pytest -m slow tests/spark

minio: $(INSTALLED)  # the S3 server for the tests of object storage; needs micromamba
	test -x .venv/minio/bin/minio || micromamba create -y -q -p $(CURDIR)/.venv/minio -c conda-forge minio-server

lint: $(INSTALLED)
	$(BIN)/black --check .
	$(BIN)/ruff check .
	$(BIN)/mypy --strict codegen/rowmill

examples: $(INSTALLED)
	$(BIN)/python -m rowmill.formats.descriptor_xsd > codegen/rowmill/descriptor.xsd
	for folder in generated_examples/*; do stem=$$folder/$$(basename $$folder); \
	  $(BIN)/rowmill generate $$(test -f $$stem.xsd && echo -s $$stem.xsd) -d $$stem.load.xml \
	    $$(cat $$stem.flags 2>/dev/null) -o $$stem.py || exit; \
	done

installs: $(INSTALLED)
	$(BIN)/python .ci/installs.py

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("rowmill needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[load,test,dev]"
	touch $@
