#pragma once

#include <memwall/core/file_path.hpp>
#include <memwall/nn/network.hpp>
#include <vector>

namespace memwall::nn {

struct load_options {
  /// A file cannot hold a hasher of your own: give one for each layer that had such, in order.
  std::vector<hashing::any_hasher> hashers{};
  /// For the random hash functions and their empty tables, which are made again and not stored. 0
  /// takes 256 MB or 8 times the file's size, whichever is larger.
  bytes memory_budget{};
};

/// Saves the weights, the scaling, the scorers, the tables, the names, the optimiser's state and
/// where training stands. If it fails, any old file is left whole.
MEMWALL_LAZY_DECL void save_network(const network& saved, const file_path& path);

/// A network that predicts, and trains on, as the saved one would have. Throws `file_error`.
MEMWALL_LAZY_DECL network load_network(const file_path& path, const load_options& given = {});

}  // namespace memwall::nn

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/nn/detail/file/network_file.ipp>
#endif
