#include <algorithm>
#include <array>
#include <memwall/hardware.hpp>
#include <numeric>
#include <vector>

#include "pebbling/hashed_graph.hpp"
#include "pebbling/sine_chain.hpp"

using namespace memwall;
using namespace support;

namespace {

/// Runs it, and holds every input and every kept value to the plain evaluation. Returns the number
/// of replays.
template <class... Optional>
std::uint64_t check_graph_run(const pebbling::graph& problem, const pebbling::graph_schedule& moves,
                              Optional&&... optional) {
  const std::vector<byte_vector> plain = evaluate_plainly(problem);
  std::vector<int> runs(plain.size());
  std::uint64_t replays = 0;
  bool is_right = true;
  const auto compute = [&](const pebbling::operation& next) {
    const auto is_plain = [&](std::span<const std::byte> given, std::size_t input) {
      return std::ranges::equal(given, plain[input]);
    };
    const pebbling::node& one = problem.nodes[next.node];
    is_right = is_right && std::ranges::equal(next.inputs, one.inputs, is_plain) &&
               next.workspace.size() == one.workspace.count() &&
               next.is_replay == (runs[next.node] > 0);
    ++runs[next.node];
    replays += next.is_replay ? 1 : 0;
    hash_inputs(next);
  };
  const auto kept = pebbling::run(problem, moves, compute, optional...);
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const pebbling::node& one = problem.nodes[at];
    is_right = is_right && (runs[at] == 0) == (one.view_of || one.output_of);
    if (one.is_kept || at + 1 == plain.size()) {
      is_right = is_right && std::ranges::equal(kept[at], plain[at]);
    }
  }
  REQUIRE(is_right);
  return replays;
}

/// The heuristic's schedule, for `share` of storing everything or else for the least that it takes.
pebbling::graph_schedule squeeze(pebbling::graph& problem, double share) {
  const auto all = static_cast<double>(pebbling::plan_store_all(problem).arena().count());
  problem.budget = bytes{static_cast<std::uint64_t>(all * share)};
  try {
    return pebbling::plan_heuristic(problem);
  } catch (const pebbling::infeasible& error) {
    problem.budget = bytes{error.smallest_budget()};
    return pebbling::plan_heuristic(problem);
  }
}

/// a, then b = 2a in place, then the sum of b.
pebbling::graph doubling_graph() {
  return {.nodes = {{.size = 32_B},
                    {.size = 32_B, .inputs = {0}, .overwrites = 0},
                    {.size = 8_B, .inputs = {1}, .workspace = 16_B}},
          .budget = 1_KiB,
          .alignment = 8_B};
}

void double_and_sum(const pebbling::operation& next) {
  const std::span<double> out = next.output_as<double>();
  if (next.node == 0) {
    std::iota(out.begin(), out.end(), 1);
  } else if (next.node == 1) {
    std::ranges::transform(out, out.begin(), [](double x) { return 2 * x; });
  } else {
    const std::span<const double> in = next.input_as<double>(0);
    const std::span<double> halves = next.workspace_as<double>();
    halves[0] = in[0] + in[1];
    halves[1] = in[2] + in[3];
    out[0] = halves[0] + halves[1];
  }
}

}  // namespace

TEST_CASE("a graph's run gives what a plain evaluation does, with recomputing") {
  random_engine engine{41};
  std::uint64_t replays = 0;
  for (int trial = 0; trial < 25; ++trial) {
    CAPTURE(trial);
    pebbling::graph problem = random_rich_graph(engine, 1 + uniform_below(engine, 36));
    CHECK(check_graph_run(problem, pebbling::plan_store_all(problem)) == 0);
    replays += check_graph_run(problem, squeeze(problem, 0.7));
    if (problem.nodes.size() < 10) {
      check_graph_run(problem, pebbling::plan(problem));
    }
  }
  CHECK(replays > 10);
}

TEST_CASE("a graph's run gives what a plain evaluation does, through each store") {
  struct reversed {
    static void encode(std::span<const std::byte> value, byte_vector& out) {
      out.assign(value.rbegin(), value.rend());
    }
    static void decode(std::span<const std::byte> in, std::span<std::byte> value) {
      std::ranges::reverse_copy(in, value.begin());
    }
  };
  const scratch_folder folder;
  random_engine engine{42};
  std::uint64_t spilled = 0;
  for (int trial = 0; trial < 25; ++trial) {
    CAPTURE(trial);
    pebbling::graph problem = random_rich_graph(engine, 2 + uniform_below(engine, 40));
    problem.spill = {uniform_real(engine), uniform_real(engine)};
    const auto moves = squeeze(problem, 0.3 + (uniform_real(engine) / 2));
    spilled += moves.spilled_peak().count() > 0 ? 1U : 0U;
    check_graph_run(problem, moves, pebbling::in_files{folder.path});
    check_graph_run(problem, moves, pebbling::in_files{folder.path, {.overlaps = false}});
    check_graph_run(problem, moves, pebbling::in_files{folder.path, reversed{}});
    check_graph_run(problem, moves, pebbling::in_ram{});
    check_graph_run(problem, moves, pebbling::encoded_in_ram{reversed{}});
    check_graph_run(problem, moves, lagging_store{});
  }
  CHECK(spilled > 12);
}

TEST_CASE("the caller's arena is used from run to run, unless it is short or misaligned") {
  const pebbling::graph problem = doubling_graph();
  const auto moves = pebbling::plan(problem);
  alignas(8) std::array<std::byte, 57> memory{};
  const std::span<std::byte> whole{memory};
  for (int run = 0; run < 2; ++run) {
    const auto kept = pebbling::run(problem, moves, double_and_sum, whole.first(56));
    CHECK(kept.as<double>(2)[0] == 20);
    CHECK(kept[2].data() == memory.data() + moves.placed()[2].offset);
    std::ranges::fill(memory, std::byte{1});
  }
  CHECK_THAT(refusal([&] { pebbling::run(problem, moves, double_and_sum, whole.first(55)); }),
             says("the arena has 55 bytes; the schedule needs 56"));
  CHECK_THAT(refusal([&] { pebbling::run(problem, moves, double_and_sum, whole.subspan(1)); }),
             says("starts 1 bytes past a multiple of the graph's alignment, 8"));
}

TEST_CASE("an arena of ours has the graph's alignment, and lasts as long as the kept values") {
  pebbling::graph problem = doubling_graph();
  problem.alignment = 4_KiB;
  auto first = pebbling::run(problem, pebbling::plan_store_all(problem), double_and_sum);
  const pebbling::kept_values kept = std::move(first);
  CHECK(reinterpret_cast<std::uintptr_t>(kept[2].data()) % 4096 == 0);
  CHECK((kept[2].size() == 8 && kept.as<double>(2)[0] == 20));
  CHECK_THAT(refusal([&] { return kept[1]; }), says("node 1 was not kept"));
  CHECK_THAT(refusal([&] { return kept[3]; }), says("node 3 was not kept"));
}

TEST_CASE("a typed span that does not fit its bytes is an error") {
  alignas(8) std::array<std::byte, 16> memory{};
  const std::array outputs{std::span{memory}.subspan(1, 8), std::span{memory}.first(12)};
  const pebbling::operation next{.node = 7, .outputs = outputs};
  CHECK_THAT(refusal([&] { return next.output_as<double>(); }),
             says("output 0 of node 7 is not aligned to 8 bytes; set graph::alignment"));
  CHECK_THAT(refusal([&] { return next.output_as<double>(1); }), says("has 12 bytes"));
  CHECK_THAT(refusal([&] { return next.input_as<double>(0); }), says("node 7 has no input 0"));
  CHECK((next.output_as<float>(1).size() == 3 && next.workspace_as<double>().empty()));
}

TEST_CASE("another graph's schedule is refused before anything runs") {
  const auto moves = pebbling::plan(doubling_graph());
  const auto refusal_after = [&](void (*change)(pebbling::graph&)) {
    pebbling::graph other = doubling_graph();
    change(other);
    return refusal(
        [&] { pebbling::run(other, moves, [](const pebbling::operation&) { FAIL("it ran"); }); });
  };
  const auto is_refused = says("the schedule is not one for this graph");
  CHECK_THAT(refusal_after([](pebbling::graph& g) { g.nodes.pop_back(); }), is_refused);
  CHECK_THAT(refusal_after([](pebbling::graph& g) { g.nodes.emplace_back(); }), is_refused);
  CHECK_THAT(refusal_after([](pebbling::graph& g) { g.nodes[2].size = 9_B; }), is_refused);
  CHECK_THAT(refusal_after([](pebbling::graph& g) { g.nodes[2].workspace = 17_B; }), is_refused);
  CHECK_THAT(refusal_after([](pebbling::graph& g) { g.nodes[1].overwrites.reset(); }), is_refused);
  CHECK_THAT(refusal_after([](pebbling::graph& g) { g.nodes[1].is_kept = true; }), is_refused);
  CHECK_THAT(refusal_after([](pebbling::graph& g) { g.nodes[2].inputs = {5}; }),
             says("pebbling::run: nodes[2] has the input 5"));
}

TEST_CASE("a graph's run tells its observer and its ledger, and may be cancelled") {
  const pebbling::graph problem = doubling_graph();
  const auto moves = pebbling::plan(problem);
  progress last;
  traffic moved;
  pebbling::run(problem, moves, double_and_sum, moved, [&](const progress& now) { last = now; });
  CHECK((last.unit == "operations" && last.done == 3 && last.total == 3));
  // Two inputs are read. All that is written is fetched first, unless it is written in place.
  CHECK(moved.total().written == 32_B + 32_B + 8_B + 16_B);
  CHECK(moved.total().read == (2 * 32_B) + 32_B + 8_B + 16_B);
  CHECK_THAT(refusal<cancelled>([&] {
               pebbling::run(problem, moves, double_and_sum,
                             [](const progress& now) { return now.done < 2; });
             }),
             says("cancelled"));
}

#ifdef ASAN_POISON_MEMORY_REGION
TEST_CASE("AddressSanitizer guards the free parts of an arena, and only during the run") {
  const pebbling::graph problem{
      .nodes = {{.size = 8_B}, {.size = 8_B, .inputs = {0}}, {.size = 0_B, .inputs = {1}}},
      .budget = 16_B};
  alignas(8) std::array<std::byte, 16> memory{};
  const std::byte* first = nullptr;
  const auto compute = [&](const pebbling::operation& next) {
    first = next.node == 0 ? next.outputs[0].data() : first;
    CHECK(__asan_address_is_poisoned(first) == (next.node == 2 ? 1 : 0));
  };
  pebbling::run(problem, pebbling::plan(problem), compute, memory);
  CHECK(__asan_region_is_poisoned(memory.data(), memory.size()) == nullptr);
}
#endif
