#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memwall/core/units.hpp>
#include <memwall/hardware/machine.hpp>
#include <memwall/hardware/traffic.hpp>

namespace memwall {

/// Modelled time and energy. Users unpack it with `auto [time, energy]`, so it gains no field.
struct cost {
  seconds time{};
  joules energy{};
};

/// Prices traffic on a machine.
template <class Model>
concept cost_model = requires(const Model& model, const machine& host, const traffic& moved) {
  { model(host, moved) } -> std::same_as<cost>;
};

namespace detail {

/// Adds up a cost, level by level. Operations at a level without compute go to the closest nearer
/// level that has some, and are free if none has. Every instance of a level idles all the time.
constexpr cost price(const machine& host, const traffic& moved, bool overlaps) {
  cost total;
  watts idle_power{};
  std::uint64_t operations = 0;
  for (std::size_t index = host.size(); index-- > 0;) {
    const level& at = host[index];
    const tally served = moved.at(host, index);
    const seconds waiting =
        (at.read.latency * served.read_transfers) + (at.write.latency * served.write_transfers);
    const seconds moving =
        (served.read / at.read.bandwidth) + (served.written / at.write.bandwidth);
    joules energy = (served.read * at.read.energy) + (served.written * at.write.energy);
    seconds computing{};
    operations += served.operations;
    if (at.compute) {
      computing = seconds{static_cast<double>(operations) / at.compute->rate.count()};
      energy += at.compute->energy * operations;
      operations = 0;
    }
    if (!overlaps) {
      total.time = total.time + waiting + moving + computing;
    } else if (const seconds busy = (moving < computing ? computing : moving) / at.instances;
               total.time < busy) {
      total.time = busy;
    }
    total.energy += energy;
    idle_power += at.idle_power * at.instances;
  }
  total.energy += idle_power * total.time;
  return total;
}

}  // namespace detail

/// Nothing overlaps: one instance of each level does every transfer and operation in turn, and
/// each transfer waits out its latency. The pessimistic model.
struct serial {
  constexpr cost operator()(const machine& host, const traffic& moved) const {
    return detail::price(host, moved, /*overlaps=*/false);
  }
};

/// Everything overlaps: all instances share the work, latency is hidden, and the busiest level or
/// processor sets the time (Williams, Waterman and Patterson 2009). The optimistic model.
struct roofline {
  constexpr cost operator()(const machine& host, const traffic& moved) const {
    return detail::price(host, moved, /*overlaps=*/true);
  }
};

}  // namespace memwall
