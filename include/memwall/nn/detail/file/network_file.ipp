#pragma once

#include <memwall/nn/detail/file/model_format.hpp>
#include <memwall/nn/network_file.hpp>

namespace memwall::nn {

MEMWALL_LAZY_DECL void save_network(const network& saved, const file_path& path) {
  save_archive("nn::save_network", path, detail::network_format, [&](auto& out) {
    put_model(out, saved.detail_model(), [&](auto rows) { detail::transfer_rows(out, rows); });
  });
}

MEMWALL_LAZY_DECL network load_network(const file_path& path, const load_options& given) {
  detail::archive_reader in{"nn::load_network", path, detail::network_format};
  return network{std::make_unique<detail::model>(detail::get_model(in, given, {}))};
}

}  // namespace memwall::nn
