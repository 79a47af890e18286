# Without ROS, everything comes from wheels. In a shell where ROS is sourced, colcon builds
# against that install, and pip adds only what is not ROS.

SOURCES := $(foreach setup,$(wildcard src/*/setup.cfg),$(dir $(setup))$(word 2,$(subst /, ,$(setup))))
# Python files are used in place. A change to any of these needs a new install.
INSTALLED := pyproject.toml constraints.txt packaging/CMakeLists.txt packaging/node.in \
	$(wildcard src/*/setup.cfg src/ff_interfaces/*.txt src/ff_interfaces/*/* urdf/* launch/*.* launch/config/* src/*/plugin.xml)

# Without cached bytecode, each node and command would compile its modules anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install tools lint test test-slow test-all live offline demo-gazebo test-gazebo \
	test-install bench

ifeq ($(ROS_DISTRO),)
PYTHON ?= $(or $(shell command -v python$(file < .python-version)),python3)
VENV := .venv
RUN := PATH="$(CURDIR)/$(VENV)/bin:$$PATH"

$(VENV)/.installed: $(INSTALLED)
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/.tools: pyproject.toml constraints.txt packaging/requirements.py | $(VENV)/.installed
	$(VENV)/bin/python packaging/requirements.py dev > $@.txt
	$(VENV)/bin/pip install --quiet --no-compile -c constraints.txt -r $@.txt
	touch $@

GAZEBO := .venv-gazebo
RUN_GAZEBO := micromamba run -a "" -p "$(CURDIR)/$(GAZEBO)"

$(GAZEBO)/.created: packaging/gazebo.yml
	@command -v micromamba > /dev/null || { echo "Install micromamba first: see docs/gazebo.md."; exit 2; }
	micromamba create --quiet --yes --override-channels -c conda-forge -p "$(CURDIR)/$(GAZEBO)" -f $<
	touch $@

$(GAZEBO)/.installed: $(GAZEBO)/.created $(INSTALLED)
	$(GAZEBO)/bin/python -m pip install --quiet -c constraints.txt -e . pytest psutil
	touch $@

else
# ROS is built against the system's Python, so .python-version must not choose another.
PYTHON ?= $(shell cd / && python3 -c 'import sys; print(sys.executable)')
VENV := .venv-ros
RUN := . install/setup.sh && PATH="$(CURDIR)/$(VENV)/bin:$$PATH"
GAZEBO := $(VENV)
RUN_GAZEBO := $(RUN)

$(VENV)/.installed: $(INSTALLED)
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv --system-site-packages $(VENV)
	$(VENV)/bin/python packaging/requirements.py > $@.txt
	$(VENV)/bin/pip install --quiet -r $@.txt
	$(VENV)/bin/python -m colcon build --symlink-install
	touch $@

$(VENV)/.tools: pyproject.toml constraints.txt packaging/requirements.py | $(VENV)/.installed
	$(VENV)/bin/python packaging/requirements.py dev > $@.txt
	$(VENV)/bin/pip install --quiet -r $@.txt
	touch $@
endif

demo: install
	$(RUN) ffmodel demo

install: $(VENV)/.installed

tools: install $(VENV)/.tools

lint: tools
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) python -m mypy $(SOURCES) benchmarks packaging/requirements.py
	$(RUN) lint-imports

# A live graph mostly waits for the clock, but two at once disturb each other. So ff_bringup's
# tests run one by one, and work that starts no graph takes the spare time, at a low priority.
CLUSTER_TESTS := src/ff_bringup/test/test_cluster.py
PYTEST = python -m pytest -m "$(MARKS)not gazebo and not install"
LANES = $(MAKE) --no-print-directory -j2 live offline

test: tools
	$(LANES) MARKS="not slow and " ALSO=lint

test-slow: tools
	$(LANES) MARKS="slow and "

# The quick and the slow tests share one run of the demo.
test-all: tools
	$(LANES) ALSO="lint $(GAZEBO)/.installed"
	$(MAKE) --no-print-directory test-install test-gazebo

live:
	$(RUN) $(PYTEST) src/ff_bringup/test --ignore $(CLUSTER_TESTS)

offline:
	@(MAKEFLAGS= nice make tools $(ALSO) && $(RUN) nice $(PYTEST) \
		$(filter-out src/ff_bringup/%,$(wildcard src/*/test)) $(CLUSTER_TESTS)) > $(VENV)/offline.log 2>&1; \
		code=$$?; echo; cat $(VENV)/offline.log; exit $$code

demo-gazebo: $(GAZEBO)/.installed
	$(RUN_GAZEBO) ffmodel demo --arm gazebo

test-gazebo: $(GAZEBO)/.installed
	$(RUN_GAZEBO) python -m pytest -m gazebo src/ff_bringup/test/test_gazebo.py src/ff_bringup/test/test_cpg.py src/ff_bringup/test/test_things.py

# claspy needs older releases of Python, numba and NumPy than the project pins.
.venv-claspy/.installed:
	micromamba create --quiet --yes --override-channels -c conda-forge -p "$(CURDIR)/.venv-claspy" python=3.12 pip
	.venv-claspy/bin/pip install --quiet claspy==0.2.8
	touch $@

# Meta-World needs an older MuJoCo than the project does.
.venv-metaworld/.installed:
	$(PYTHON) -m venv .venv-metaworld
	.venv-metaworld/bin/pip install --quiet metaworld==3.1.2 numba scikit-learn
	touch $@

$(VENV)/.bench: pyproject.toml constraints.txt | $(VENV)/.tools
	$(VENV)/bin/python packaging/requirements.py bench > $@.txt
	$(VENV)/bin/pip install --quiet -c constraints.txt -r $@.txt
	touch $@

bench: tools $(VENV)/.bench .venv-claspy/.installed
	$(RUN) python -m benchmarks all

test-install: tools
	$(RUN) python -m pytest -m install
