#pragma once

#include <filesystem>
#include <memwall/nn/detail/model_format.hpp>
#include <memwall/nn/load_options.hpp>
#include <memwall/nn/network.hpp>

namespace memwall::nn {

/// Saves the weights, the tables, the names, the optimiser's state and where training stands. If it
/// fails, any old file is left whole.
inline void save_network(const network& saved, const std::filesystem::path& path) {
  save_archive("nn::save_network", path, detail::network_format, [&](detail::archive_writer& out) {
    detail::put_model(out, detail_model_of(saved));
  });
}

/// A network that predicts, and trains on, as the saved one would have. Throws `file_error`.
inline network load_network(const std::filesystem::path& path, const load_options& given = {}) {
  detail::archive_reader in{"nn::load_network", path, detail::network_format};
  return network{detail::get_model(in, given)};
}

}  // namespace memwall::nn
