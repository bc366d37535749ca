// The vector index behind C functions, for search.py to time.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memwall/hashing/vector_index.hpp>

namespace hashing = memwall::hashing;

/// `free_index` frees it.
extern "C" hashing::vector_index* build_index(const float* vectors, std::size_t rows,
                                              std::size_t cols, std::uint8_t metric,
                                              bool keeps_vectors) {
  const hashing::vector_index_options settings{.metric = static_cast<hashing::metric>(metric),
                                               .keeps_vectors = keeps_vectors};
  return std::make_unique<hashing::vector_index>(memwall::matrix_view{vectors, rows, cols},
                                                 settings)
      .release();
}

extern "C" void free_index(hashing::vector_index* index) { delete index; }

extern "C" std::uint64_t index_bytes(const hashing::vector_index* index) {
  return index->layout().memory.count();
}

extern "C" void search_index(const hashing::vector_index* index, const float* queries,
                             std::size_t rows, std::size_t top, double recall, std::uint64_t* ids) {
  const memwall::matrix_view asked{queries, rows, index->dimensions()};
  std::ranges::copy(index->search(asked, top, {.recall = recall}).ids, ids);
}
