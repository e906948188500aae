# Several hosts; docs/hosts.md has the results.

.PHONY: bridge test-hosts test-hosts-sample bench-hosts cluster

bridge: build ## build moc-bridge on each of Open MPI and MPICH that is installed (needs libclang)
	@CARGO="$(CARGO)" mk/build-bridges "$(OUT)" $(PROFILE)

test-hosts test-hosts-sample: export MOC_SPU_KERNEL = $(FRESH_KERNEL)
test-hosts: cluster fresh-kernel ## run the behaviour suite on two and three hosts (network namespaces), with both MPIs
	@PATH=$$PATH:/usr/sbin mk/require slurmctld slurmd srun
	@$(MAKE) --no-print-directory bridge PROFILE=dev
	$(CARGO) test -p moc-tests --test hosts -- --ignored $(ONLY)

# The bridge's bindings need libclang, which comes with the clang-19 that the kernel needs.
test-hosts-sample: fresh-kernel ## run a few jobs on two hosts, installing what they need
	@PATH=$$PATH:/usr/sbin mk/require --install ip unshare mpiexec.openmpi mpiexec.mpich
	@$(MAKE) --no-print-directory bridge PROFILE=dev
	for tests in openmpi::two_hosts mpich::two_cells life::ranks_know life::a_failing_rank life::a_deadlock; do \
	    $(CARGO) test -p moc-tests --test hosts -- --ignored $$tests || exit; done

bench-hosts: cluster bridge bench-driver ## compare two hosts under MOC with the bare MPI on the same link
	$(BENCH) --hosts

cluster:
	@PATH=$$PATH:/usr/sbin mk/require ip unshare mpiexec.openmpi mpiexec.mpich
