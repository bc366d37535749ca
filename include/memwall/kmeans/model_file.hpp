#pragma once

#include <memwall/core/file_path.hpp>
#include <memwall/kmeans/model.hpp>

namespace memwall::kmeans {

// These are templates only so that a program that calls neither compiles neither.

/// Of a `result`, it saves the model alone. If it fails, any old file is left whole.
template <class = void>
void save_model(const model& fitted, const file_path& path);

/// The same bits as were saved, by this release or any earlier one. Throws `file_error`.
template <class = void>
model load_model(const file_path& path);

}  // namespace memwall::kmeans

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/kmeans/detail/model_file.ipp>
#endif
