// What differs between systems: files, threads, numbers in text, and errors without exceptions.

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <memwall/memwall.hpp>
#include <string_view>
#include <vector>

namespace {

namespace fs = std::filesystem;
namespace mw = memwall;

void require(bool holds, const char* claim) {
  if (!holds) {
    std::cerr << "It is not so that " << claim << '\n';
    std::abort();
  }
}

void check_model(const fs::path& folder) {
  mw::replace_file("test", folder / "points.csv",
                   "x\r\n0.1000000000000000055\r\n1.1\r\n1e1\r\n11\r\n");
  const mw::io::table points = mw::io::read_table(folder / "points.csv");
  const auto values = mw::matrix_view{std::get<std::vector<double>>(points.values), 1};
  require(values.rows() == 4 && values(0, 0) == 0.1, "a table is read");

  const auto fit = mw::kmeans::fit(values, {.clusters = 2}, mw::threads{2});
  require(fit.sizes[0] == 2 && fit.sizes[1] == 2, "a fit on two threads finds both clusters");
  for (int save = 0; save < 2; ++save) {  // The second replaces the first.
    mw::kmeans::save_model(fit, folder / "model");
  }
  require(mw::kmeans::load_model(folder / "model").centroids == fit.centroids, "a model is kept");
}

void check_checkpoints(const fs::path& folder) {
  namespace pebbling = mw::pebbling;
  std::uint64_t state = 0;
  std::uint64_t matches = 0;
  pebbling::run(
      pebbling::plan({.steps = 40, .tiers = {{3}}}), state,
      [&](std::uint64_t& count, pebbling::forward_step step) {
        matches += step.is_taping && count == 39 - matches ? 1 : 0;
        ++count;
      },
      [](std::uint64_t& /*count*/, std::uint64_t /*step*/) {}, pebbling::in_files{folder});
  require(matches == 40, "checkpoints come back from files");
}

[[noreturn]] void finish(const std::exception& error) {
  require(std::string_view{error.what()}.find("no such model") != std::string_view::npos,
          "an error names its file");
  std::cout << "passed" << std::endl;  // NOLINT(performance-avoid-endl): _Exit does not flush
  std::_Exit(0);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): an exception fails the check, as it should
int main() {
  const fs::path folder{u8"folder-\u00e9\u4e2d"};
  fs::remove_all(folder);
  fs::create_directory(folder);
  check_model(folder);
  check_checkpoints(folder);
  require(std::distance(fs::directory_iterator{folder}, {}) == 2, "nothing else is left behind");

#ifdef __cpp_exceptions
  try {
    static_cast<void>(mw::kmeans::load_model(folder / "no such model"));
  } catch (const mw::file_error& error) {
    finish(error);
  }
#else
  mw::set_error_handler(finish);
  static_cast<void>(mw::kmeans::load_model(folder / "no such model"));
#endif
  return 1;
}
