PROGRAM_spu := saxpy_spu
LIBRARY_embed := libsaxpy_spu.a

include $(CELL_TOP)/buildutils/make.footer
