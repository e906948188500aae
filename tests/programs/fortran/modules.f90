! Reductions of Fortran's types, callbacks and attributes, through the modules mpi and mpi_f08.
module operators
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
contains
  subroutine add(invec, inoutvec, len, datatype)
    type(c_ptr), value :: invec, inoutvec
    integer :: len
    type(MPI_Datatype) :: datatype
    real, pointer :: left(:), right(:)
    if (datatype /= MPI_REAL) stop 1
    call c_f_pointer(invec, left, [len])
    call c_f_pointer(inoutvec, right, [len])
    right = left + right
  end subroutine
end module

subroutine with_integer_handles(comm)
  use mpi
  implicit none
  integer :: comm, copy, key, bytes, e
  integer(MPI_ADDRESS_KIND) :: value, state = 0
  logical :: flag
  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, state, e)
  call MPI_Comm_set_attr(comm, key, -2_MPI_ADDRESS_KIND**40, e)
  call MPI_Comm_dup(comm, copy, e)
  call MPI_Comm_get_attr(copy, key, value, flag, e)
  if (.not. flag .or. value /= -2_MPI_ADDRESS_KIND**40) stop 2
  call MPI_Sizeof(1d0, bytes, e)
  if (bytes /= 8) stop 3
end subroutine

program modules
  use operators
  implicit none
  integer :: rank
  integer(8) :: wide
  real :: sums(2)
  complex(8) :: turn
  double precision :: best(2)
  logical :: any
  type(MPI_Op) :: op
  type(MPI_Status) :: status

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  wide = 2_8**(40 + rank)
  turn = (0, 1)
  best = [1 - abs(rank - 1), rank]
  any = rank == 2
  sums = [rank, 1]
  call MPI_Allreduce(MPI_IN_PLACE, wide, 1, MPI_INTEGER8, MPI_BOR, MPI_COMM_WORLD)
  call MPI_Allreduce(MPI_IN_PLACE, turn, 1, MPI_DOUBLE_COMPLEX, MPI_PROD, MPI_COMM_WORLD)
  call MPI_Allreduce(MPI_IN_PLACE, best, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, MPI_COMM_WORLD)
  call MPI_Allreduce(MPI_IN_PLACE, any, 1, MPI_LOGICAL, MPI_LOR, MPI_COMM_WORLD)
  if (wide /= 7 * 2_8**40 .or. turn /= (0, -1) .or. best(2) /= 1 .or. .not. any) stop 4

  call MPI_Op_create(add, .true., op)
  call MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_REAL, op, MPI_COMM_WORLD)
  if (sums(1) /= 3 .or. sums(2) /= 3) stop 5
  call MPI_Recv(sums, 1, MPI_REAL, MPI_PROC_NULL, 0, MPI_COMM_WORLD, status)
  if (status%MPI_SOURCE /= MPI_PROC_NULL) stop 6

  call with_integer_handles(MPI_COMM_WORLD%MPI_VAL)
  if (rank == 0) print '(a)', 'right'
  call MPI_Finalize()
end program
