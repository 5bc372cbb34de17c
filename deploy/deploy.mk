# Ray and Locust have a virtual environment of their own. .ci/deploy lists the system programs that the checks use.
DEPLOY_VENV ?= .venv-deploy
DEPLOY_PYTHON = $(DEPLOY_VENV)/bin/python
PROOFS ?= replicas overload chaos schema

.PHONY: test-deploy loadtest soak sizing dashboards

test-deploy: $(DEPLOY_VENV)/.installed
	PATH="$(abspath $(DEPLOY_VENV))/bin:$(CURDIR)/.tools/deploy/bin:$$PATH" $(DEPLOY_PYTHON) -m pytest tests/deploy --durations=8

loadtest: $(DEPLOY_VENV)/.installed
	status=0; for name in $(PROOFS); do $(DEPLOY_PYTHON) -m loadtest.proof $$name || status=1; done; exit $$status

soak: $(DEPLOY_VENV)/.installed
	$(DEPLOY_PYTHON) -m loadtest.proof soak

sizing: $(VENV)/.installed
	$(PYTHON) -m loadtest.sizing $(if $(DATA),--data $(DATA))

dashboards: $(DEPLOY_VENV)/.installed
	$(DEPLOY_PYTHON) deploy/grafana/build_dashboards.py

$(DEPLOY_VENV)/.installed: pyproject.toml trainer_client/pyproject.toml constraints.txt deploy/requirements.txt
	python3 -m venv $(DEPLOY_VENV)
	$(DEPLOY_PYTHON) -m pip install -q -c constraints.txt -e . -e ./trainer_client -r deploy/requirements.txt
	touch $@
