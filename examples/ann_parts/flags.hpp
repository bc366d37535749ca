#pragma once

#include <cstddef>
#include <cstdint>
#include <memwall/io/table_options.hpp>
#include <string>
#include <vector>

#include "common/machine_flag.hpp"

namespace ann_parts {

// In the order of `hashing::metric` and of `hashing::code`.
inline const std::vector<std::string> metric_names{"l2", "cosine", "dot"};
inline const std::vector<std::string> code_names{"automatic", "sign-bits", "int8", "floats"};

/// A path that was not given is empty.
struct flags {
  std::string file;
  memwall::io::table_options reading;
  std::string index_file;  ///< Which `build` writes, and `query` reads.
  std::size_t threads = 0;
  bool progress = false;
  bool json = false;

  std::string metric = "l2";
  std::string code = "automatic";
  std::string hasher = "learned";
  std::size_t buckets = 0;
  std::uint64_t seed = 0;
  std::string sample_file;
  bool by_place = false;
  bool no_vectors = false;
  examples::machine_flag machine;

  std::size_t top = 10;
  double radius = 0;
  double recall = 0.95;
  std::size_t batch = 0;
  bool has_radius = false;
  bool check = false;
  std::string ids_file;
  std::string scores_file;
};

}  // namespace ann_parts
