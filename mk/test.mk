.PHONY: test lint test-seeds test-fences test-kills test-peer mpich-examples browser peers

test: tools mpich-examples browser peers ## run the tests
	@mk/require --install c++ libc++-19-dev
	$(CARGO) test --workspace --no-fail-fast

lint: ## check formatting, and run clippy with warnings denied
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets -- -D warnings

SEEDS ?= 100
test-seeds: tools ## run the behaviour suite under SEEDS (100) orders of DMA
	MOC_TEST_SEEDS=$(SEEDS) $(CARGO) test -p moc-tests --test behaviour

test-fences: tools ## remove each DMA fence of the kernel, and see the suite fail (needs rust-src)
	@test -d "$(RUST_SOURCE)" || { echo "missing: rust-src" >&2; exit 1; }
	tests/remove-fences "$(TARGET)/fences"

test-kills: ## kill a rank of each of 1,000 jobs, at a random moment
	$(CARGO) test -p moc-tests --test jobs -- --ignored a_thousand_jobs

test-peer: ## check the behaviour suite itself, against Open MPI
	@mk/require mpicc.openmpi mpiexec.openmpi
	$(CARGO) test -p moc-tests --test behaviour -- --ignored open_mpi

# Unpacked rather than installed: that needs no root, and container images drop /usr/share/doc.
mpich-examples:
	@test -f /usr/share/doc/mpich/examples/cpi.c -o -d "$(TARGET)/mpich-doc/usr" || ( \
	    mkdir -p "$(TARGET)/mpich-doc" && cd "$(TARGET)/mpich-doc" && \
	    { apt-get download -qq mpich-doc || { apt-get update -qq && apt-get download -qq mpich-doc; }; } && \
	    dpkg -x mpich-doc_*.deb . \
	) || echo "missing: Debian's mpich-doc; the tests of its programs will be skipped" >&2

peers:
	@mk/require --install gfortran mpiexec.openmpi mpiexec.mpich || echo "the tests that need them will be skipped" >&2

browser:
	@test -n "$$MOC_CHROMIUM" || mk/require --install chromium || echo "the test of the report's page will be skipped" >&2
