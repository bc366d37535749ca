// How a graph's run uses its store.

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <memwall/hardware/traffic.hpp>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>

#include "pebbling/hashed_graph.hpp"
#include "pebbling/sine_chain.hpp"
#include "support/allocations.hpp"

using namespace memwall;
using namespace support;

namespace {

/// Node 0 is needed at the end, but must make room for node 3. Its place is free during node 5.
struct spilled_skip {
  pebbling::graph problem;
  pebbling::graph_schedule moves{{}};

  explicit spilled_skip(bytes large = 64_B) {
    const std::uint64_t size = large.count();
    problem = {.nodes = {{.size = large},
                         {.inputs = {0}},
                         {.inputs = {1}},
                         {.size = large, .inputs = {2}},
                         {.inputs = {3}},
                         {.inputs = {4}},
                         {.inputs = {0, 5}}},
               .spill = pebbling::slow_memory{}};
    using enum pebbling::move_kind;
    moves = pebbling::graph_schedule{{.placed = {{compute, 0, 0},
                                                 {compute, 1, size},
                                                 {compute, 2, size + 1},
                                                 {delete_red, 1, size},
                                                 {store, 0, 0},
                                                 {delete_red, 0, 0},
                                                 {compute, 3, 0},
                                                 {delete_red, 2, size + 1},
                                                 {compute, 4, size},
                                                 {delete_red, 3, 0},
                                                 {compute, 5, size + 1},
                                                 {delete_red, 4, size},
                                                 {load, 0, 0},
                                                 {delete_blue, 0, 0},
                                                 {compute, 6, size},
                                                 {delete_red, 0, 0},
                                                 {delete_red, 5, size + 1}},
                                      .arena = size + 2}};
  }

  void run(const auto& compute, auto&&... optional) const {
    const auto kept = pebbling::run(problem, moves, compute, optional...);
    CHECK(std::ranges::equal(kept[6], evaluate_plainly(problem)[6]));
  }
};

/// Lets two threads prove that they are at two points at once.
class rendezvous {
 public:
  /// Says that `own` has been reached, and waits for `other`.
  void meet(const std::string& own, const std::string& other) {
    std::unique_lock held{mutex_};
    reached_.insert(own);
    changed_.notify_all();
    if (!changed_.wait_for(held, std::chrono::seconds{20},
                           [&] { return reached_.contains(other); })) {
      throw std::logic_error{own + " never met " + other};
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::string> reached_;
};

}  // namespace

static_assert(!std::copyable<pebbling::graph_value>);

TEST_CASE("a write starts when its value exists, and a read when its place is free") {
  struct meeting_codec {
    rendezvous* point;
    void encode(const pebbling::graph_value& value, byte_vector& out) const {
      point->meet("write", "node 1");
      point->meet("write", "node 2");
      pebbling::raw_codec{}.encode(value, out);
    }
    void decode(std::span<const std::byte> in, pebbling::graph_value& value) const {
      point->meet("read", "node 5");
      pebbling::raw_codec{}.decode(in, value);
    }
  };
  const scratch_folder folder;
  rendezvous point;
  spilled_skip{}.run(
      [&](const pebbling::operation& next) {
        if (next.node == 1 || next.node == 2 || next.node == 5) {
          point.meet("node " + std::to_string(next.node), next.node == 5 ? "read" : "write");
        }
        hash_inputs(next);
      },
      pebbling::in_files{folder.path, meeting_codec{&point}});
}

TEST_CASE("a value that is stored, dropped and stored again is not written early") {
  spilled_skip skip;
  std::vector placed(skip.moves.placed().begin(), skip.moves.placed().end());
  placed.insert(placed.begin() + 2,
                {{pebbling::move_kind::store, 0, 0}, {pebbling::move_kind::delete_blue, 0, 0}});
  skip.moves = pebbling::graph_schedule{{.placed = placed, .arena = skip.moves.arena().count()}};
  skip.run(hash_inputs, lagging_store{});
}

TEST_CASE("a graph that spills to a file holds nothing but its arena") {
  const scratch_folder folder;
  const spilled_skip skip{1_MiB};
  // Without the other thread, whose allocations would not be counted.
  const pebbling::in_files disk{folder.path, {.overlaps = false}};
  const std::size_t peak = peak_allocation(
      [&] { pebbling::run(skip.problem, skip.moves, [](const pebbling::operation&) {}, disk); });
  CHECK_THAT(bytes{peak} / 1_MiB, WithinAbs(1.01, 0.01));
}

TEST_CASE("a schedule that spills needs a store, and the ledger is told of its copies") {
  const spilled_skip skip;
  CHECK_THAT(refusal([&] { skip.run(hash_inputs); }), says("spills, so it needs a store"));
  traffic moved;
  skip.run(hash_inputs, pebbling::in_ram{}, moved);
  CHECK(moved.total().written == (4 * 64_B) + 5_B);
}

TEST_CASE("a damaged file, or an exception from either thread, ends a graph's run") {
  struct failing_codec {
    static void encode(std::span<const std::byte> /*value*/, byte_vector& /*out*/) {
      throw std::logic_error{"the codec's"};
    }
    static void decode(std::span<const std::byte> /*in*/, std::span<std::byte> /*value*/) {}
  };
  const scratch_folder folder;
  const spilled_skip skip;
  const pebbling::file_options options{.overlaps = GENERATE(false, true)};
  const pebbling::in_files disk{folder.path, options};
  const auto harm = [&](const pebbling::operation& next) {
    if (next.node == 3) {
      std::fstream{folder.file()} << "other bytes";
    }
  };
  CHECK_THAT(refusal<file_error>([&] { skip.run(harm, disk); }),
             says("node 0 in pebbling_scratch is damaged"));
  CHECK(refusal<std::logic_error>([&] {
          skip.run(hash_inputs, pebbling::in_files{folder.path, failing_codec{}, options});
        }) == "the codec's");
  for (std::size_t last = 0; last < 7; ++last) {
    const auto stop = [&](const pebbling::operation& next) {
      if (next.node == last) {
        throw std::logic_error{"mine"};
      }
    };
    CHECK(refusal<std::logic_error>([&] { skip.run(stop, disk); }) == "mine");
    CHECK(refusal<std::logic_error>([&] { skip.run(stop, lagging_store{}); }) == "mine");
    CHECK(folder.file().empty());
  }
}

TEST_CASE("a codec may treat each node as its own type") {
  struct as_floats {
    static void encode(const pebbling::graph_value& value, std::vector<std::byte>& out) {
      const std::span<const double> wide = value.as<double>();
      pebbling::raw_codec{}.encode(std::vector<float>(wide.begin(), wide.end()), out);
    }
    static void decode(std::span<const std::byte> in, pebbling::graph_value& value) {
      std::vector<float> narrow;
      pebbling::raw_codec{}.decode(in, narrow);
      std::ranges::copy(narrow, value.as<double>().begin());
    }
  };
  const spilled_skip skip;
  double restored = 0;
  const auto compute = [&](const pebbling::operation& next) {
    if (next.node == 0) {
      std::ranges::fill(next.output_as<double>(), 0.1);
    } else if (next.node == 6) {
      restored = next.input_as<double>(0).back();
    }
  };
  pebbling::run(skip.problem, skip.moves, compute, pebbling::encoded_in_ram{as_floats{}});
  CHECK(restored == static_cast<double>(0.1F));
}
