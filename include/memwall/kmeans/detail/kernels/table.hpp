#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memwall/kmeans/detail/kernels/types.hpp>
#include <memwall/simd/lane_operations.hpp>
#include <memwall/simd/matrix_product.hpp>
#include <type_traits>

namespace memwall::kmeans::detail {

namespace simd = memwall::detail::simd;

/// The kernels of one instruction set. Each is described in the .inl file that defines it.
struct kernel_table {
  void (*track_ranges)(row_batch, std::int64_t*, std::int64_t*);
  void (*multiply_row)(double*, std::size_t, double);
  void (*divide_row)(double*, std::size_t, double);
  void (*divide_limbs)(read_only_batch, double, double*);
  void (*move_row)(double*, const double*, std::size_t, double);
  void (*transfer_rows)(row_batch, const double*, std::size_t, double* const*, double* const*);
  void (*add_values)(const double*, std::size_t, double*);
  double (*squared_distance)(const double*, const double*, std::size_t);
  void (*own_distances)(row_batch, const double*, const std::uint32_t*, double*);
  void (*add_gains)(row_batch, const candidate_columns&, const double*, const double*, double*,
                    std::uint16_t*);
  std::size_t (*list_differences)(const std::uint32_t*, const std::uint32_t*, std::size_t,
                                  std::uint32_t*);

  void (*centre_rows)(read_only_batch, double, const double*, float*, std::size_t);
  float (*make_tile)(const float*, std::size_t, std::size_t, float*);
  tile_scale (*pack_tile)(const float*, std::size_t, float, std::int32_t*);
  std::uint64_t (*nearest_in_packed)(const std::int32_t*, tile_scale, const packed_table&,
                                     nearest_bounds);
  std::uint64_t (*nearest_in_tile)(const float*, float, float_table, nearest_bounds);

  row_scale (*encode_row)(const float*, std::size_t, std::int16_t*);
  void (*bound_slots)(const quantised_row&, const quantised_table&, const std::uint32_t*,
                      std::size_t, float*);
  void (*pack_slots)(const quantised_table&, std::size_t);
  void (*bound_all_slots)(const quantised_row*, std::size_t, const quantised_table&, float*,
                          std::size_t);

  two_least (*find_two_least)(const float*, std::size_t);
  std::size_t (*list_within)(const float*, std::size_t, float, std::uint32_t*);
  bool (*has_group_within)(const bound_row&, std::uint16_t);
  std::size_t (*list_groups_within)(const bound_row&, std::uint16_t, std::uint32_t*);
  void (*store_bounds)(const float*, std::size_t, std::size_t, float, const float*,
                       const bound_row&);
};

}  // namespace memwall::kmeans::detail

namespace memwall::detail::simd {
namespace km = kmeans::detail;
}  // namespace memwall::detail::simd

#define MEMWALL_DETAIL_KERNELS "memwall/kmeans/detail/kernels/rows.inl"
#include <memwall/simd/for_each_target.inl>
#define MEMWALL_DETAIL_KERNELS "memwall/kmeans/detail/kernels/narrow.inl"
#include <memwall/simd/for_each_target.inl>
#define MEMWALL_DETAIL_KERNELS "memwall/kmeans/detail/kernels/wide.inl"
#include <memwall/simd/for_each_target.inl>
#define MEMWALL_DETAIL_KERNELS "memwall/kmeans/detail/kernels/bounds.inl"
#include <memwall/simd/for_each_target.inl>
#define MEMWALL_DETAIL_KERNELS "memwall/kmeans/detail/kernels/table.inl"
#include <memwall/simd/for_each_target.inl>
