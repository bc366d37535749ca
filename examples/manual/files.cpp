#include <iostream>
#include <memwall/io.hpp>
#include <sstream>

namespace io = memwall::io;

int main() {
  std::istringstream file{"Stations\n\nname;east;north\nOslo;10,75;59,91\nLima;-77,04;-12,05\n"};
  const io::table points = io::table_reader{file, {.skip_columns = {"name"}}}.read();
  points.visit([&](auto view) {
    const auto first = static_cast<double>(view(0, 1));
    std::cout << view.rows() << " rows; " << points.names[1] << " starts at " << first << '\n';
  });
}
