! Each of two images reads the other's coarray, and they sum what they have read.
program coarrays
  integer :: own[*], other
  own = 10 * this_image()
  sync all
  other = own[3 - this_image()]
  if (other /= 10 * (3 - this_image())) error stop
  call co_sum(other)
  if (this_image() == 1 .and. other == 30) print '(a)', 'right'
end program
