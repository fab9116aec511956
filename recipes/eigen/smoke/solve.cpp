// Solves a system whose matrix is that of the second difference.
#include <Eigen/LU>
#include <cstdio>

int main() {
  Eigen::Matrix3d matrix;
  matrix << 2, -1, 0, -1, 2, -1, 0, -1, 2;
  const Eigen::PartialPivLU<Eigen::Matrix3d> factors(matrix);
  const Eigen::Vector3d x = factors.solve(Eigen::Vector3d(0, 0, 4));
  std::printf("x = %f %f %f, determinant = %f\n", x[0], x[1], x[2], factors.determinant());
}
