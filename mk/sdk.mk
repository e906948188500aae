# Programs for IBM's Cell SDK; see docs/sdk.md.

.PHONY: sdk-tools sdk-library check-sdk-library

SDK_LIBRARY := spu-kernel/libmoc-spu-sdk.a

sdk-tools: tools ## install what `moc sdk` needs: compilers for PowerPC, and its emulator
	@mk/require --install qemu-ppc powerpc-linux-gnu-g++ powerpc64-linux-gnu-g++

sdk-library: tools ## rebuild spu-kernel/libmoc-spu-sdk.a from toolchain/sdk
	$(BUILD_KERNEL) --sdk $(SDK_LIBRARY)

check-sdk-library:
	$(BUILD_KERNEL) --check-sdk $(SDK_LIBRARY)

check-kernel: check-sdk-library
test: sdk-tools
