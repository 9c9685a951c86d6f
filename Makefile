# A thin front for CMake. Every target installs what it needs and the machine lacks.

PYTHON ?= python3
JOBS ?= $(shell nproc)
# Further arguments, as in `make bench BENCH=stream` or `make test-release PYTEST="-k resume"`.
BENCH ?=
PYTEST ?=
# For `make fuzz`: the targets, and the seconds of processor time for each.
FUZZ ?= model packed log json table libsvm vw
FUZZ_SECONDS ?= 600

export CMAKE_GENERATOR ?= Ninja
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(JOBS)

CONFIGURE = cmake -S . --log-level=WARNING
WITH_CLANG = -DCMAKE_CXX_COMPILER=clang++-19 -DSCHUSS_TESTS=ON
CXX_FILES = $(shell find apps bench examples include modules python src tests -name '*.cpp' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh')
RUN_UNIT_TESTS = schuss-unit-tests --gtest_brief=1
RUN_PYTEST = .venv/bin/pytest --numprocesses=$(JOBS) --dist=loadgroup $(PYTEST)

.PHONY: build python demo test test-release test-asan test-tsan fuzz lint lint-format lint-python lint-cpp docs format bench clean
# The tools run side by side themselves, and two installs at once would collide.
.NOTPARALLEL:

build: packages-build .venv/installed/scripts/build-requirements.txt
	$(CONFIGURE) -B build
	cmake --build build

python: build packages-python
	.venv/bin/pip install --quiet --disable-pip-version-check .

demo: build
	mkdir -p build/demo
	build/schuss-generate clicks --rows 200000 > build/demo/clicks.csv
	build/schuss train build/demo/clicks.csv --label click -o build/demo/clicks.schuss --report build/demo/clicks.html

test: test-release test-asan test-tsan

test-release: packages-build packages-test .venv/installed/scripts/build-requirements.txt \
		.venv/installed/tests/requirements.txt
	$(CONFIGURE) -B build -DSCHUSS_TESTS=ON
	cmake --build build --target schuss-unit-tests all
	$(MAKE) python
	build/$(RUN_UNIT_TESTS)
	SCHUSS_PROGRAM=$(CURDIR)/build/schuss $(RUN_PYTEST)

test-asan: SANITIZERS = address,undefined
test-asan: SMOKE_TESTS = tests/cli
test-tsan: SANITIZERS = thread
test-tsan: SMOKE_TESTS = $(patsubst %,tests/cli/test_%.py,live_streams same_bytes serve serve_durability shards tune)
# Without vectors, Highway's approximate roots are too coarse for that comparison.
test-tsan: SMOKE_TESTS += --deselect tests/cli/test_tune.py::test_each_lane_is_the_run_of_its_options
test-asan test-tsan: test-%: packages-build packages-test .venv/installed/tests/requirements.txt
	$(CONFIGURE) -B build/$* $(WITH_CLANG) -DSCHUSS_SANITIZE=$(SANITIZERS)
	cmake --build build/$* --target schuss schuss-unit-tests
	build/$*/$(RUN_UNIT_TESTS) & \
	SCHUSS_PROGRAM=$(CURDIR)/build/$*/schuss $(RUN_PYTEST) -m smoke $(SMOKE_TESTS); status=$$?; wait $$! && exit $$status

# A sanitizer's own status is 1, which a test of a failing run would take for the expected one.
test-asan test-tsan: export ASAN_OPTIONS = exitcode=66
test-asan test-tsan: export UBSAN_OPTIONS = exitcode=66:print_stacktrace=1
test-asan test-tsan: export TSAN_OPTIONS = exitcode=66:halt_on_error=1

fuzz: packages-build packages-test
	$(CONFIGURE) -B build/fuzz $(WITH_CLANG) -DSCHUSS_FUZZ=ON
	cmake --build build/fuzz --target schuss-fuzz
	tests/fuzz/run build/fuzz $(FUZZ_SECONDS) $(FUZZ)

lint: lint-format lint-python lint-cpp

lint-format: packages-lint
	@clang-format-19 --dry-run --Werror $(CXX_FILES)

lint-python: .venv/installed/scripts/lint-requirements.txt
	.venv/bin/ruff format --check
	.venv/bin/ruff check
	.venv/bin/mypy

# One instruction set is enough here, since the kernels have one source for all.
lint-cpp: packages-build packages-test packages-lint .venv/installed/scripts/build-requirements.txt \
		.venv/installed/scripts/lint-requirements.txt
	$(CONFIGURE) -B build/lint $(WITH_CLANG) -DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC
	run-clang-tidy-19 -p build/lint -j $(JOBS) -quiet -config-file .clang-tidy '\.(cpp|cxx)$$'

docs: build
	$(PYTHON) scripts/options_page.py build/schuss > docs/options.md

format: packages-lint .venv/installed/scripts/lint-requirements.txt
	@clang-format-19 -i $(CXX_FILES)
	.venv/bin/ruff check --select I --fix
	.venv/bin/ruff format

bench: python packages-bench .venv/installed/bench/requirements.txt
	.venv/bin/python -m bench $(BENCH)

clean:
	rm -rf build build-* .venv .mypy_cache .pytest_cache .ruff_cache

packages-%: scripts/packages/%.txt
	@scripts/install-packages $*

.venv/bin/pip:
	@scripts/install-packages python
	$(PYTHON) -m venv .venv

# A copy of each list of requirements records that it is installed.
.venv/installed/%.txt: %.txt | .venv/bin/pip
	.venv/bin/pip install --quiet --disable-pip-version-check --requirement $<
	install -D -m 644 $< $@
