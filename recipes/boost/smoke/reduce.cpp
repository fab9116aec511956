// Adds up the ranks' numbers, counted from one.
#include <boost/mpi/collectives.hpp>
#include <boost/mpi/environment.hpp>
#include <iostream>

int main(int argc, char** argv) {
  boost::mpi::environment environment(argc, argv);
  boost::mpi::communicator world;
  const int sum = boost::mpi::all_reduce(world, world.rank() + 1, std::plus<int>());
  if (world.rank() == 0) std::cout << world.size() << " ranks add up to " << sum << '\n';
}
