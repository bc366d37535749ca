#pragma once

#include <memwall/core/detail/config.hpp>
#include <memwall/core/file_path.hpp>
#include <memwall/kmeans/model.hpp>

namespace memwall::kmeans {

/// Of a `result`, it saves the model alone. If it fails, any old file is left whole.
MEMWALL_DECL void save_model(const model& fitted, const file_path& path);

/// The same bits as were saved, by this release or any earlier one. Throws `file_error`.
MEMWALL_DECL model load_model(const file_path& path);

}  // namespace memwall::kmeans

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/kmeans/detail/model_file.ipp>
#endif
