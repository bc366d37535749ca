#pragma once

// Random graphs that use every feature, with operations whose every byte depends on every input.

#include <unistd.h>

#include <algorithm>
#include <map>
#include <memwall/pebbling.hpp>
#include <span>
#include <stdexcept>
#include <vector>

#include "support/random_data.hpp"

namespace support {

using byte_vector = std::vector<std::byte>;

/// Inputs come mostly from the last few nodes, and sometimes from anywhere, as skips do.
inline memwall::pebbling::graph random_rich_graph(memwall::random_engine& engine,
                                                  std::size_t count) {
  using memwall::bytes;
  const auto below = [&](std::size_t bound) { return uniform_below(engine, bound); };
  memwall::pebbling::graph made{.reorders = below(2) == 0,
                                .alignment = bytes{1U << (3 * below(3))}};
  std::vector<std::size_t> owners;
  std::vector<std::size_t> readable;
  const auto any_input = [&] {
    const std::size_t back = below(3) == 0 ? readable.size() : 3;
    return readable[readable.size() - 1 - below(std::min(back, readable.size()))];
  };
  const auto is_kept = [&](std::size_t owner) {
    return std::ranges::any_of(
        readable, [&](std::size_t at) { return owners[at] == owner && made.nodes[at].is_kept; });
  };
  for (std::size_t at = 0, maker = 0; at < count; ++at) {
    memwall::pebbling::node one{.cost = static_cast<double>(1 + below(200)),
                                .size = bytes{below(20) == 0 ? 0 : 1 + below(200)},
                                .is_recomputable = below(10) > 0,
                                .is_kept = below(25) == 0};
    const std::size_t kind = at == 0 ? 9 : below(10);
    if (kind == 0) {
      one.view_of = any_input();
    } else if (kind == 1) {
      one.output_of = maker;
    } else {
      maker = at;
      one.workspace = bytes{below(3) == 0 ? below(100) : 0};
      one.inputs.resize(at == 0 ? 0 : 1 + below(3));
      std::ranges::generate(one.inputs, any_input);
    }
    if (kind == 2 && !is_kept(owners[one.inputs[0]])) {
      const std::size_t owner = owners[one.inputs[0]];
      one.overwrites = one.inputs[0];
      one.size = std::min(one.size, made.nodes[owner].size);
      std::erase_if(readable, [&](std::size_t other) { return owners[other] == owner; });
    }
    owners.push_back(one.view_of ? owners[*one.view_of] : at);
    readable.push_back(at);
    made.nodes.push_back(one);
  }
  return made;
}

/// It scribbles on its workspace before it reads anything, and again after it has written.
inline void hash_inputs(const memwall::pebbling::operation& next) {
  std::ranges::fill(next.workspace, std::byte{0xAB});
  std::uint64_t hash = next.node;
  for (const std::span<const std::byte> input : next.inputs) {
    for (const std::byte one : input) {
      hash = (hash ^ std::to_integer<std::uint64_t>(one)) * 0x100000001B3U;
    }
  }
  memwall::random_engine engine{hash};
  for (const std::span<std::byte> output : next.outputs) {
    std::ranges::generate(output, [&] { return static_cast<std::byte>(engine()); });
  }
  std::ranges::fill(next.workspace, std::byte{0xCD});
}

/// Every node's value, each in a vector of its own.
inline std::vector<byte_vector> evaluate_plainly(const memwall::pebbling::graph& problem) {
  const auto& nodes = problem.nodes;
  std::vector<byte_vector> stored(nodes.size());
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (const auto owner = nodes[at].view_of) {
      stored[at] = stored[*owner];
    } else if (!nodes[at].output_of) {
      std::vector<std::span<const std::byte>> inputs;
      inputs.reserve(nodes[at].inputs.size());
      for (const std::size_t input : nodes[at].inputs) {
        inputs.emplace_back(stored[input]);
      }
      std::vector<std::span<std::byte>> outputs;
      for (std::size_t other = at; other < nodes.size(); ++other) {
        if (other == at || nodes[other].output_of == at) {
          stored[other].resize(nodes[other].size.count());
          outputs.emplace_back(stored[other]);
        }
      }
      hash_inputs({at, false, inputs, outputs});
    }
  }
  return stored;
}

/// A user's store that overlaps, and lags, so that a run which waits too little gets wrong bytes.
struct lagging_store {
  static constexpr bool overlaps = true;
  std::map<std::uint64_t, byte_vector> held;

  static lagging_store open(const memwall::pebbling::graph_value& /*none*/) { return {}; }
  void put(std::uint64_t node, std::span<const std::byte> value) {
    usleep(50);
    if (!held.try_emplace(node, value.begin(), value.end()).second) {
      throw std::logic_error{"stored twice"};
    }
  }
  void get(std::uint64_t node, std::span<std::byte> value) const {
    std::ranges::fill(value, std::byte{0xEF});
    usleep(50);
    std::ranges::copy(held.at(node), value.begin());
  }
  void take(std::uint64_t node, std::span<std::byte> value) {
    get(node, value);
    erase(node);
  }
  void erase(std::uint64_t node) { held.erase(node); }
};

}  // namespace support
