#pragma once

// The four problems that can be planned. Costs are in any one unit, from 0 to 1e100, and sizes are
// at most 2^48 bytes.

#include <cstdint>
#include <memwall/core/error.hpp>
#include <memwall/core/units.hpp>
#include <optional>
#include <string>
#include <vector>

namespace memwall::pebbling {

inline constexpr std::uint64_t unlimited = ~std::uint64_t{0};

/// A place for checkpoints, such as RAM or a disk. Costs are for one slot's worth.
struct tier {
  std::uint64_t slots = 0;
  double write = 0;
  double read = 0;
};

/// Equal steps to be run forwards and then reversed: the model of Revolve and H-Revolve. The
/// working state and the current tape take no slot. Every saved state takes one, state 0 too.
struct chain {
  std::uint64_t steps = 0;    ///< At most 2^60.
  std::vector<tier> tiers{};  ///< At most 64.
  double forward = 1;         ///< Of one step, with or without a tape.
  double backward = 1;
  bool holds_tapes = false;  ///< Whether a slot of tier 0 may hold a step's tape instead.
};

struct layer {
  double forward = 1;
  double backward = 1;
  bytes output{};
  bytes tape{};  ///< All that its adjoint needs.
};

/// Unequal steps in one memory. The budget covers the checkpoints, the tapes, and the input and
/// output of the layer that is running. It does not cover weights or gradients.
struct layers {
  bytes input{};  ///< Of state 0.
  std::vector<layer> steps{};
  bytes budget{};
  bool holds_tapes = true;  ///< If false, a tape is always used at once.
  /// The planner counts memory in up to this many units. 0 takes 500, or more for few layers.
  std::uint64_t memory_units = 0;
  /// What the planner may spend on schedules that trade a checkpoint for a later, larger one.
  bytes planner_memory{std::uint64_t{1} << 24};
};

/// An operation and the value that it makes. With `view_of` or `output_of` it is a value alone,
/// which has no inputs but the node that it names, and whose `cost`, `is_recomputable` and
/// `workspace` are not used. Every node that it names is an earlier one.
struct node {
  double cost = 1;
  bytes size{1};
  std::vector<std::size_t> inputs{};
  bool is_recomputable = true;
  bool is_kept = false;  ///< It is in fast memory at the end.
  bytes workspace{};     ///< What the operation needs only while it runs.
  /// It lies in that node's memory, so its own `size` is not used either.
  std::optional<std::size_t> view_of{};
  /// It is a further output of that node's operation.
  std::optional<std::size_t> output_of{};
  /// It is written over that input, which is no smaller, and which no later node reads.
  std::optional<std::size_t> overwrites{};
  /// Nodes that it does not read, but that are first computed before it, if the graph `reorders`.
  std::vector<std::size_t> after{};
};

/// An unlimited slow memory. Costs are for one byte.
struct slow_memory {
  double write = 0;
  double read = 0;
};

/// Every node is to be computed, and the last one is kept. An operation takes its inputs, outputs
/// and workspace in fast memory, which is one arena of `budget` bytes.
struct graph {
  std::vector<node> nodes{};
  bytes budget{};
  std::optional<slow_memory> spill{};
  /// Whether operations may be first computed in another order than that of `nodes`.
  bool reorders = false;
  bytes alignment{1};  ///< A power of two. Every offset and size is rounded up to it.
};

/// The red-blue pebble game for the gradient of a chain of nodes 0 to `length`. A red pebble is a
/// value in fast memory, a blue one a value in slow memory, which is unlimited.
///
/// Node 0 starts red and cannot be computed. Compute(i) needs i - 1 red, Load(i) needs i blue, and
/// both need a free red pebble. Gradient(length) down to Gradient(0) come in that order, are free,
/// and need i and i + 1 red (the first needs only itself).
struct game {
  std::uint64_t length = 0;
  std::uint64_t red = 0;  ///< Red pebbles, node 0's included.
  double compute = 1;     ///< The energy of each move.
  double store = 100;
  double load = 100;

  // Other readings of the rules.
  double gradient = 0;         ///< The energy of a Gradient.
  bool sliding = false;        ///< Slide(i) computes i by moving the red pebble of i - 1.
  bool first_is_free = false;  ///< Node 0 stays red, and takes no pebble.
  bool has_loss_node = false;  ///< There is a node `length` + 1, which Gradient(length) needs.
};

/// What the steps of a chain stand for in a real computation. A step or an adjoint reads and writes
/// the working state once.
struct workload {
  std::uint64_t steps = 0;
  bytes state_size{};
  std::uint64_t forward_operations = 0;  ///< Of one step.
  std::uint64_t backward_operations = 0;
  bytes parameter_size{};  ///< What a step has of its own, such as weights. It and its adjoint read
                           ///< that.
};

/// Too little memory for any schedule of the kind asked for.
class infeasible : public invalid_argument {
 public:
  infeasible(const std::string& message, std::uint64_t smallest)
      : invalid_argument{message}, smallest_{smallest} {}

  /// The least that would do, in the problem's own unit: red pebbles, slots or bytes.
  [[nodiscard]] std::uint64_t smallest_budget() const noexcept { return smallest_; }

 private:
  std::uint64_t smallest_;
};

/// More than `plan` can solve exactly. `plan_heuristic` takes it.
class too_large : public invalid_argument {
 public:
  using invalid_argument::invalid_argument;
};

}  // namespace memwall::pebbling
