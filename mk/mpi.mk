# The protocol against a model checker, and MPI against outside suites; see docs/loom.md and docs/mpi.md.

.PHONY: test-loom test-orderings test-huge bench-strided test-mpich test-mpich-large test-mpich-spe test-mpi4py mpich-suite

test-loom: ## check the lock-free code in every order that the memory model allows
	$(CARGO) test -p moc-shm --lib model::

test-orderings: ## weaken each atomic ordering of that code, and see a loom model fail
	$(CARGO) test -p moc-shm --lib -- --ignored --nocapture every_ordering_is_needed

test-huge: ## send a message of over 4 GiB
	$(CARGO) test -p moc-tests --test jobs -- --ignored a_message_of_4_gib

bench-strided: tools build ## simulated cycles of strided messages between SPEs, by DMA list and packed
	"$(MOC)" run -n 2 benches/mpi/programs/strided.c

MPICH_TESTS := MOC_TEST_MPICH=1 $(CARGO) test -p moc-tests --test mpich --

test-mpich: mpich-suite ## run MPICH's test suite on native ranks
	@mk/require --install gfortran perl
	$(MPICH_TESTS) native/

test-mpich-large: mpich-suite ## run those of its tests that need up to 20 GB, one at a time
	$(MPICH_TESTS) --test-threads 1 large/

test-mpich-spe: tools mpich-suite ## run MPICH's test suite on simulated SPEs
	$(MPICH_TESTS) spe/

mpich-suite:
	@test -d "$(TARGET)/mpich/suite" || tests/mpich/fetch "$(TARGET)/mpich"

test-mpi4py: build ## build mpi4py from its source package, and run its tests on 1, 2 and 5 ranks
	@mk/require python3
	tests/mpi4py/run "$(OUT)" "$(TARGET)/mpi4py"
