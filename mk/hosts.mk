# Several hosts; docs/hosts.md has the results.

.PHONY: bridge

bridge: build ## build moc-bridge on each of Open MPI and MPICH that is installed (needs libclang)
	@CARGO="$(CARGO)" mk/build-bridges "$(OUT)" $(PROFILE)
