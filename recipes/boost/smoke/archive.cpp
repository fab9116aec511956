// Writes a vector to a compressed file, and reads it back.
#include <boost/archive/text_iarchive.hpp>
#include <boost/archive/text_oarchive.hpp>
#include <boost/filesystem/operations.hpp>
#include <boost/iostreams/device/file.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>
#include <boost/serialization/vector.hpp>
#include <iostream>
#include <numeric>

namespace io = boost::iostreams;

int main() {
  std::vector<int> written(1000), read;
  std::iota(written.begin(), written.end(), 1);
  {
    io::filtering_ostream out(io::gzip_compressor() | io::file_sink("numbers.gz"));
    boost::archive::text_oarchive(out) << written;
  }
  io::filtering_istream in(io::gzip_decompressor() | io::file_source("numbers.gz"));
  boost::archive::text_iarchive(in) >> read;
  std::cout << read.size() << " numbers came back, and their sum is "
            << std::accumulate(read.begin(), read.end(), 0) << '\n';
  return boost::filesystem::file_size("numbers.gz") > 3000;  // as text, they take 3,900 bytes
}
