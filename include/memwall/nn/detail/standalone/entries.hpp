#pragma once

#include <memwall/nn/detail/sample_source.hpp>
#include <memwall/nn/sparse_batch.hpp>
#include <string_view>
#include <utility>

namespace memwall::nn::detail {

void require_id(std::string_view caller, std::size_t row, auto id, std::size_t limit) {
  if (std::cmp_less(id, 0) || std::cmp_greater_equal(id, limit)) {
    fail(caller, ": row ", row, " has id ", id, "; it must be from 0 to ", limit - 1);
  }
}

/// A copy of features or labels, whose ids must be below `limit`.
sparse_batch entries_of(const auto& rows, std::size_t limit, std::string_view caller) {
  sparse_batch copy;
  for (std::size_t row = 0; row < row_count(rows); copy.end_row(), ++row) {
    for_each_entry(rows, row, [&](auto id, auto value) {
      require_id(caller, row, id, limit);
      copy.add(static_cast<std::uint32_t>(id), static_cast<float>(value));
    });
  }
  return copy;
}

}  // namespace memwall::nn::detail
