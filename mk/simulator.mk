.PHONY: accuracy test-encodings test-engines fuzz-simulator bench-simulator

accuracy: ## write docs/accuracy.md by repeating the published experiments on the simulator
	MOC_BLESS=1 $(CARGO) test -p moc-sim --test sim accuracy

test-encodings: binutils ## hold every instruction's encoding to GNU as and objdump
	PATH="$(BINUTILS):$$PATH" $(CARGO) test -p moc-isa --test encodings -- --ignored

test-engines: tools torture-suite ## compare the simulator's engines on the torture suite, and on the behaviour suite under SEEDS
	$(CARGO) test -p moc-tests --test conformance -- --include-ignored engines::
	MOC_TEST_SEEDS=$(SEEDS) $(CARGO) test -p moc-tests --test behaviour -- --ignored ::engines

fuzz-simulator: ## load damaged executables, run random programs, and compare the two engines on them
	MOC_FUZZ_SCALE=100 $(CARGO) test -p moc-sim --test sim -- files::no_ engines::

bench-simulator: build tools ## measure the simulator's own speed
	@mk/require valgrind cc
	benches/simulator/run "$(MOC)"
