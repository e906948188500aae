C     Sentinels, strings, indices and the calls of MPI 1, through mpif.h.
      program included
      implicit none
      include 'mpif.h'
      integer e, rank, total, request(2), index, length, info, padded
      integer status(MPI_STATUS_SIZE), types(2), extent
      character*(MPI_MAX_OBJECT_NAME) name
      character*8 text
      logical flag

      call MPI_Init(e)
      call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
      total = rank + 1
      call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_PROD,
     &     MPI_COMM_WORLD, e)
      if (total .ne. 6 .or. e .ne. MPI_SUCCESS) stop 1

      request(1) = MPI_REQUEST_NULL
      call MPI_Irecv(total, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG,
     &     MPI_COMM_SELF, request(2), e)
      call MPI_Send(rank, 1, MPI_INTEGER, 0, 7, MPI_COMM_SELF, e)
      call MPI_Waitany(2, request, index, status, e)
      if (index .ne. 2 .or. status(MPI_TAG) .ne. 7) stop 2
      if (request(2) .ne. MPI_REQUEST_NULL .or. total .ne. rank) stop 3

      call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, e)
      if (name .ne. 'MPI_COMM_WORLD' .or. length .ne. 14) stop 4
      call MPI_Info_create(info, e)
      call MPI_Info_set(info, ' key ', ' a b  ', e)
      call MPI_Info_get(info, 'key', 8, text, flag, e)
      if (.not. flag .or. text .ne. 'a b') stop 5

      call MPI_Attr_get(MPI_COMM_WORLD, MPI_HOST, total, flag, e)
      if (.not. flag .or. total .ne. MPI_PROC_NULL) stop 6
      types(1) = MPI_INTEGER
      types(2) = MPI_UB
      call MPI_Type_struct(2, (/1, 1/), (/0, 20/), types, padded, e)
      call MPI_Type_extent(padded, extent, e)
      if (extent .ne. 20) stop 7

      if (rank .eq. 0) print '(a)', 'right'
      call MPI_Finalize(e)
      end
