// A number that no built-in type holds, from the headers alone.
#include <boost/multiprecision/cpp_int.hpp>
#include <iostream>

int main() {
  boost::multiprecision::cpp_int product = 1;
  for (int factor = 2; factor <= 30; factor++) product *= factor;
  std::cout << "30! = " << product << '\n';
}
