! Solves the second-difference system with a right side of ones: x(i) = i (n + 1 - i) / 2.
program solve
  implicit none
  integer, parameter :: n = 99
  double precision :: a(n, n), x(n), exact(n)
  integer :: pivots(n), i, info

  a = 0
  do i = 1, n
    a(i, max(i - 1, 1):min(i + 1, n)) = -1
    a(i, i) = 2
    exact(i) = i * (n + 1 - i) / 2d0
  end do
  x = 1
  call dgesv(n, 1, a, n, pivots, x, n, info)
  if (info /= 0 .or. .not. all(abs(x - exact) < 1d-8)) error stop "wrong solution"
  print "(a, f0.1)", "smoke ok: ", x(50)
end program
