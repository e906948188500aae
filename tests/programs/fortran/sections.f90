! Array sections that are not contiguous, in each way that a call can use a buffer.
program sections
  use mpi_f08
  implicit none
  integer, asynchronous :: a(6, 5), b(6, 5)
  integer :: expected(6, 5), line(12), rank, i, round
  type(MPI_Request) :: requests(2)
  type(MPI_Datatype) :: pair
  type(MPI_Win) :: window

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  a = reshape([(i, i = 1, 30)], shape(a))

  ! A count that ends within a column, from a section that runs backwards.
  call clear()
  call MPI_Irecv(b(1:6:2, 2:5), 7, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(1))
  call MPI_Isend(a(6:1:-1, 1:5:4), 7, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(2))
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
  expected(1:6:2, 2:4) = reshape([6, 5, 4, 3, 2, 1, 30, 0, 0], [3, 3])
  if (any(b /= expected)) stop 1

  ! A datatype whose items span elements.
  call clear()
  call MPI_Type_contiguous(2, MPI_INTEGER, pair)
  call MPI_Type_commit(pair)
  call MPI_Irecv(b(3, :), 2, pair, 0, 0, MPI_COMM_SELF, requests(1))
  call MPI_Send(a(1, :), 2, pair, 0, 0, MPI_COMM_SELF)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
  expected(3, 1:4) = a(1, 1:4)
  if (any(b /= expected)) stop 2

  ! Collectives, whose buffers have different shapes.
  call clear()
  call MPI_Allgather(a(1:2, 1:3:2), 4, MPI_INTEGER, line(12:1:-1), 4, MPI_INTEGER, MPI_COMM_WORLD)
  if (any(line /= [(14, 13, 2, 1, i = 1, 3)])) stop 3
  call MPI_Iallreduce(a(2, :), b(1:5, 3), 5, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, requests(1))
  call MPI_Iallreduce(a(1:5, 1), b(6, :), 5, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, requests(2))
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
  expected(1:5, 3) = 3 * a(2, :)
  expected(6, :) = 3 * a(1:5, 1)
  if (any(b /= expected)) stop 4

  call MPI_Allreduce_init(a(1, :), b(2, :), 5, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, &
                          MPI_INFO_NULL, requests(1))
  do round = 1, 2
    a = a + 100
    call MPI_Start(requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    if (any(b(2, :) /= 3 * a(1, :))) stop 5
  end do
  call MPI_Request_free(requests(1))

  call clear()
  call MPI_Win_create(a, 120_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window)
  call MPI_Win_fence(0, window)
  call MPI_Get(b(4, :), 5, MPI_INTEGER, 1, 0_MPI_ADDRESS_KIND, 5, MPI_INTEGER, window)
  call MPI_Win_fence(0, window)
  call MPI_Win_free(window)
  expected(4, :) = a(1:5, 1)
  if (any(b /= expected)) stop 6

  if (rank == 0) print '(a)', 'right'
  call MPI_Finalize()
contains
  subroutine clear()
    b = 0
    expected = 0
  end subroutine
end program
