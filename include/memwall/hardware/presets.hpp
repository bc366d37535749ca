#pragma once

// Levels and processors with published figures, some as other projects quote them. Each says where
// its figures come from and which are estimates. Bandwidths are peaks. DRAM latencies are those of
// the device alone on a row miss, without a controller's queues.

#include <memwall/core/units.hpp>
#include <memwall/hardware/level.hpp>

namespace memwall {
namespace detail {

/// A level whose reads and writes cost the same.
constexpr level symmetric_level(level_name name, bytes capacity, bytes block_size, access_cost both,
                                watts idle_power, level_kind kind = level_kind::memory) {
  return {.name = name,
          .capacity = capacity,
          .block_size = block_size,
          .read = both,
          .write = both,
          .idle_power = idle_power,
          .kind = kind};
}

/// Newton's iteration, for `value` of at least 1: `std::sqrt` is not constexpr.
constexpr double square_root(double value) {
  double root = value;
  while ((root + (value / root)) / 2 < root) {
    root = (root + (value / root)) / 2;
  }
  return root;
}

/// The kernels do about as many additions as multiplications, so an operation costs their mean.
constexpr processor arithmetic(operations_per_second rate, joules add, joules multiply) {
  return {.rate = rate, .energy = (add + multiply) / 2};
}

}  // namespace detail

namespace presets {

/// One HBM2 stack. Energy: O'Connor et al., MICRO 2017. Latency (tRP + tRCD + CL) and idle power
/// (0.5-0.65 W with refresh) are derived from DRAMsim3's HBM2_8Gb_x128.
inline constexpr level hbm2 =
    detail::symmetric_level("HBM2", 8_GiB, 32_B, {42_ns, 256_GB_per_s, 3.97_pJ_per_bit}, 0.575_W);

/// One HBM2e stack, at the top of its 410-460 GB/s. Energy: Moon et al., IEDM 2023. Estimates:
/// latency and idle power are HBM2's.
inline constexpr level hbm2e =
    detail::symmetric_level("HBM2e", 16_GiB, 32_B, {42_ns, 460_GB_per_s, 4.3_pJ_per_bit}, 0.575_W);

/// One HBM3 stack. Estimates: the energy is weakly sourced; latency and idle power are HBM2's.
inline constexpr level hbm3 =
    detail::symmetric_level("HBM3", 16_GiB, 32_B, {42_ns, 819_GB_per_s, 4.05_pJ_per_bit}, 0.575_W);

/// One DDR4-3200 channel of two ranks. Energy: Jouppi et al., ISCA 2021. Latency and idle power
/// (0.44-0.58 W a rank) are derived from DRAMsim3's DDR4_8Gb_x8_3200.
inline constexpr level ddr4_3200 = detail::symmetric_level(
    "DDR4-3200", 16_GiB, 64_B, {42_ns, 25.6_GB_per_s, 20.3_pJ_per_bit}, 1.02_W);

/// One DDR5-4800 DIMM of eight chips. Energy, which leaves out row activations, and idle power
/// (0.11-0.17 W a chip) are derived from gem5's currents. Estimate: the latency is DDR4's.
inline constexpr level ddr5_4800{.name = "DDR5-4800",
                                 .capacity = 16_GiB,
                                 .block_size = 64_B,
                                 .read = {42_ns, 38.4_GB_per_s, 11.1_pJ_per_bit},
                                 .write = {42_ns, 38.4_GB_per_s, 9.7_pJ_per_bit},
                                 .idle_power = 1.12_W,
                                 .kind = level_kind::memory};

/// One LPDDR5-6400 x16 channel. Idle power (34-42 mW) is derived. Estimates: the latency, and the
/// energy, which is weakly sourced and covers one supply rail only.
inline constexpr level lpddr5_6400 = detail::symmetric_level(
    "LPDDR5-6400", 2_GiB, 32_B, {55_ns, 12.8_GB_per_s, 3.1_pJ_per_bit}, 38_mW);

/// One GDDR6 chip. Energy: the middle of Jouppi et al.'s 5.5-7.5 pJ a bit. Estimates: the latency
/// is DDR4's, and idle power is the middle of a derived upper bound of 0.4-0.6 W.
inline constexpr level gddr6 =
    detail::symmetric_level("GDDR6", 2_GiB, 32_B, {42_ns, 56_GB_per_s, 6.5_pJ_per_bit}, 0.5_W);

/// A 2 TB Samsung 980 PRO. Bandwidths are the maker's, and the energy is derived. Estimates: the
/// latencies, and the weakly sourced idle power.
inline constexpr level nvme{.name = "NVMe",
                            .capacity = bytes{2'000'000'000'000},
                            .block_size = 4_KiB,
                            .read = {50_us, 7_GB_per_s, 111_pJ_per_bit},
                            .write = {20_us, 5.1_GB_per_s, 111_pJ_per_bit},
                            .idle_power = 35_mW,
                            .kind = level_kind::storage};

/// On-chip SRAM at 7 nm. Energy: Jouppi et al. give 7.5, 8.5 and 14 pJ a 64-bit access at 8 KiB,
/// 32 KiB and 1 MiB. Estimates: other sizes, which lie on lines through those points against the
/// array's side (the root of its capacity); the latency, 1 ns at 32 KiB and growing with the side;
/// 2,000 GB/s; and no idle power.
constexpr level sram(bytes capacity) {
  const double side = detail::square_root(capacity < 8_KiB ? 1 : capacity / 8_KiB);
  const double side_at_1_mib = detail::square_root(128);
  const double picojoules =
      side <= 2 ? 6.5 + side : 8.5 + ((14 - 8.5) * (side - 2) / (side_at_1_mib - 2));
  return detail::symmetric_level(
      "SRAM", capacity, 8_B, {1_ns * (side / 2), 2000_GB_per_s, 1_pJ_per_bit * (picojoules / 64)},
      0_W, level_kind::cache);
}

// Arithmetic at the rate you give. 45 nm: Horowitz, ISSCC 2014. 7 nm: Jouppi et al., ISCA 2021.

constexpr processor fp32_45nm(operations_per_second rate) {
  return detail::arithmetic(rate, 0.9_pJ, 3.7_pJ);
}
constexpr processor fp16_45nm(operations_per_second rate) {
  return detail::arithmetic(rate, 0.4_pJ, 1.1_pJ);
}
constexpr processor int8_45nm(operations_per_second rate) {
  return detail::arithmetic(rate, 0.03_pJ, 0.2_pJ);
}
constexpr processor fp32_7nm(operations_per_second rate) {
  return detail::arithmetic(rate, 0.38_pJ, 1.31_pJ);
}
constexpr processor fp16_7nm(operations_per_second rate) {
  return detail::arithmetic(rate, 0.16_pJ, 0.34_pJ);
}
constexpr processor int8_7nm(operations_per_second rate) {
  return detail::arithmetic(rate, 0.007_pJ, 0.07_pJ);
}

}  // namespace presets
}  // namespace memwall
