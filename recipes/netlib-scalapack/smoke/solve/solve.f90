! Solves the second-difference system with a right side of ones, with its rows dealt out in blocks.
! The solution is x(i) = i (n + 1 - i) / 2, which sums to n (n + 1) (n + 2) / 12.
program solve
  implicit none
  integer, parameter :: n = 64, block = 8
  integer, external :: numroc, indxl2g
  double precision, allocatable :: a(:, :), x(:)
  double precision :: total(1)
  integer :: a_layout(9), x_layout(9), pivots(n + block)
  integer :: rank, ranks, grid, rows, row, i, info

  call blacs_pinfo(rank, ranks)
  call blacs_get(-1, 0, grid)
  call blacs_gridinit(grid, "R", ranks, 1)
  rows = numroc(n, block, rank, 0, ranks)
  call descinit(a_layout, n, n, block, block, 0, 0, grid, rows, info)
  call descinit(x_layout, n, 1, block, block, 0, 0, grid, rows, info)

  allocate (a(rows, n), source=0d0)
  allocate (x(rows), source=1d0)
  do row = 1, rows
    i = indxl2g(row, block, rank, 0, ranks)
    a(row, max(i - 1, 1):min(i + 1, n)) = -1
    a(row, i) = 2
  end do
  call pdgesv(n, 1, a, 1, 1, a_layout, pivots, x, 1, 1, x_layout, info)
  if (info /= 0) error stop "pdgesv failed"

  total = sum(x)
  call dgsum2d(grid, "A", " ", 1, 1, total, 1, -1, -1)
  if (rank == 0) print "(i0, a, f0.1)", ranks, " ranks, sum ", total
  call blacs_gridexit(grid)
  call blacs_exit(0)
end program
