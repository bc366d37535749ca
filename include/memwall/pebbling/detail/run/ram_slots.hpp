#pragma once

// Checkpoints in RAM: as copies, or as the bytes that a codec makes of them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <span>
#include <utility>
#include <vector>

namespace memwall::pebbling::detail {

template <class State>
class ram_slots {
 public:
  explicit ram_slots(bool reuses_memory) noexcept : reuses_memory_{reuses_memory} {}

  void put(std::uint64_t step, const State& state) {
    if (spare_.empty()) {
      held_.push_front({step, state});
    } else {
      spare_.front().step = step;
      spare_.front().state = state;
      held_.splice(held_.begin(), spare_, spare_.begin());
    }
  }

  void get(std::uint64_t step, State& state) { state = find(step)->state; }

  void take(std::uint64_t step, State& state) {
    std::ranges::swap(state, find(step)->state);
    erase(step);
  }

  void erase(std::uint64_t step) {
    spare_.splice(spare_.begin(), held_, find(step));
    spare_.erase(reuses_memory_ ? spare_.end() : spare_.begin(), spare_.end());
  }

 private:
  struct slot {
    std::uint64_t step;
    State state;
  };

  typename std::list<slot>::iterator find(std::uint64_t step) {
    return std::ranges::find(held_, step, &slot::step);
  }

  bool reuses_memory_;
  std::list<slot> held_;  ///< The latest first, since that is nearly always the one that is wanted.
  std::list<slot> spare_;
};

/// A slot takes just the bytes of its code, so that what a codec saves is saved.
template <class Codec>
class encoded_slots {
 public:
  static constexpr bool is_encoded = true;

  explicit encoded_slots(Codec coder) : coder_{std::move(coder)} {}

  void put(std::uint64_t step, const auto& state) {
    std::vector<std::byte> code;
    coder_.encode(state, code);
    code.shrink_to_fit();
    held_[step] = std::move(code);
  }

  void get(std::uint64_t step, auto& state) {
    coder_.decode(std::span<const std::byte>{held_.at(step)}, state);
  }

  void take(std::uint64_t step, auto& state) {
    get(step, state);
    erase(step);
  }

  void erase(std::uint64_t step) { held_.erase(step); }

 private:
  Codec coder_;
  std::map<std::uint64_t, std::vector<std::byte>> held_;
};

}  // namespace memwall::pebbling::detail
