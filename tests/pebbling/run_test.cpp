#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <ranges>
#include <span>
#include <stdexcept>
#include <vector>

#include "pebbling/verified.hpp"
#include "support/allocations.hpp"

using namespace memwall;
using namespace support;
using pebbling::forward_step;

namespace {

namespace fs = std::filesystem;
using values = std::vector<double>;

static_assert(!pebbling::checkpointable<std::span<double>>);
static_assert(!pebbling::checkpointable<Eigen::Map<Eigen::VectorXd>>);
static_assert(!pebbling::forward_callback<double (*)(double, forward_step), double>);
static_assert(!pebbling::forward_callback<void (&)(const double&, forward_step) noexcept, double>);
static_assert(!pebbling::forward_callback<std::function<void(double, forward_step)>, double>);
static_assert(pebbling::forward_callback<void (*)(std::span<double>, forward_step), values>);

/// x becomes x + sin(x + step) / 4, and the loss is the sum of the last x.
struct sine_chain {
  values state;
  values gradient;
  values slopes{};
  std::vector<std::uint64_t> first_runs{};
  std::uint64_t forward_steps = 0;

  explicit sine_chain(std::size_t width = 3) : state(width, 0.5), gradient(width, 1) {}

  void forward(values& x, forward_step now) {
    ++forward_steps;
    if (!now.is_replay) {
      first_runs.push_back(now.index);
    }
    slopes.assign(now.is_taping ? x.size() : 0, 0);
    for (std::size_t at = 0; at < x.size(); ++at) {
      const double angle = x[at] + static_cast<double>(now.index + at);
      if (now.is_taping) {
        slopes[at] = 1 + (std::cos(angle) / 4);
      }
      x[at] += std::sin(angle) / 4;
    }
  }

  void pull_back(const values& tape) {
    std::ranges::transform(gradient, tape, gradient.begin(), std::multiplies<>{});
  }

  auto forwards() {
    return [this](values& x, forward_step now) { forward(x, now); };
  }
  auto adjoints() {
    return [this](values& x, std::uint64_t /*index*/) {
      pull_back(slopes);
      x.clear();
    };
  }

  template <class... Optional>
  sine_chain& run(const pebbling::schedule& actions, Optional&&... optional) {
    pebbling::run(actions, state, forwards(), adjoints(), optional...);
    return *this;
  }

  /// Must have the gradient of a plain loop that keeps every tape, and have run each step once
  /// anew.
  void check(std::uint64_t steps) const {
    sine_chain plain{gradient.size()};
    std::vector<values> tapes;
    for (std::uint64_t step = 0; step < steps; ++step) {
      plain.forward(plain.state, {step, false, true});
      tapes.push_back(plain.slopes);
    }
    std::ranges::for_each(std::views::reverse(tapes),
                          [&](const values& tape) { plain.pull_back(tape); });
    CHECK(gradient == plain.gradient);
    CHECK(first_runs == plain.first_runs);
  }
};

/// A new folder, which must be empty again at the end.
struct scratch_folder {
  fs::path path = "pebbling_scratch";

  scratch_folder() {
    fs::remove_all(path);
    fs::create_directory(path);
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    CHECK(fs::remove(path, ignored));
  }

  /// The run's open file, which has no other name.
  [[nodiscard]] fs::path file() const {
    for (const fs::directory_entry& open : fs::directory_iterator{"/proc/self/fd"}) {
      if (std::error_code closed; fs::read_symlink(open, closed).parent_path() == canonical(path)) {
        return open.path();
      }
    }
    return {};
  }
};

/// The `file_error` from `call`, while no file may pass 1,000 bytes.
std::string refusal_of_large_files(const auto& call) {
  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit small{1000, usual.rlim_max};
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  setrlimit(RLIMIT_FSIZE, &small);
  std::string message = refusal<file_error>(call);
  setrlimit(RLIMIT_FSIZE, &usual);
  return message;
}

pebbling::schedule with_disk() { return pebbling::plan(pebbling::chain{60, {{2}, {4, 1, 1}}}); }

}  // namespace

TEST_CASE("a run gives the plain gradient, twice over, in the steps that the schedule states") {
  const scratch_folder folder;
  const auto actions = with_disk();
  for (const bool overlaps : {true, true, false}) {
    sine_chain model;
    progress last;
    model
        .run(
            actions, pebbling::in_ram{}, [&](const progress& now) { last = now; },
            pebbling::in_files{folder.path, {.overlaps = overlaps}})
        .check(60);
    CHECK(model.forward_steps == actions.forward_steps());
    CHECK((last.done == last.total && last.total == model.forward_steps + 60));
  }
  sine_chain{}.run(pebbling::plan(pebbling::chain{60, {{3}}})).check(60);
  CHECK_THAT(refusal([&] { sine_chain{}.run(actions); }), says("needs 2 stores"));
}

TEST_CASE("tapes of a type that only moves may wait in slots") {
  const pebbling::layers unequal{
      .input = 1_B, .steps = std::vector(30, pebbling::layer{1, 1, 1_B, 2_B}), .budget = 10_B};
  for (const auto& actions :
       {pebbling::plan(pebbling::chain{30, {{4}}, 1, 1, true}), pebbling::plan(unequal)}) {
    sine_chain model;
    pebbling::run_with_tapes(
        actions, model.state, model.forwards(),
        [&](values& x, forward_step now) {
          model.forward(x, now);
          return std::make_unique<values>(model.slopes);
        },
        [&](const std::unique_ptr<values>& tape, std::uint64_t /*index*/) {
          model.pull_back(*tape);
        });
    model.check(30);
    CHECK(model.forward_steps == actions.forward_steps());
    CHECK_THAT(refusal([&] { model.run(actions); }), says("use run_with_tapes"));
  }
}

TEST_CASE("an online run stops when it is told") {
  const scratch_folder folder;
  const auto run_until = [](std::uint64_t last, const auto&... stores) {
    sine_chain model;
    const auto is_done = [&](const values& /*x*/, std::uint64_t steps) { return steps == last; };
    CHECK(pebbling::run_online(4, model.state, model.forwards(), model.adjoints(), is_done,
                               stores...) == last);
    model.check(last);
  };
  run_until(1);
  run_until(83);
  run_until(40, pebbling::in_files{folder.path});
  CHECK_THAT(refusal([] { sine_chain{}.run(pebbling::online_planner{1}.finish()); }),
             says("use run_online"));
}

TEST_CASE("the last use of a checkpoint is a swap") {
  struct counted {
    std::uint64_t* copies;
    explicit counted(std::uint64_t& count) : copies{&count} {}
    counted(const counted& other) : copies{other.copies} { ++*copies; }
    counted(counted&&) = default;
    counted& operator=(const counted& other) { return *this = counted{other}; }
    counted& operator=(counted&&) = default;
    ~counted() = default;
  };
  std::uint64_t copies = 0;
  counted state{copies};
  const auto actions = pebbling::plan(pebbling::chain{100, {{5}}});
  pebbling::run(actions, state, [](counted&, forward_step) {}, [](counted&, std::uint64_t) {});
  // Each checkpoint is copied in, and copied out at every read but one.
  CHECK(copies == actions.tiers()[0].reads);
}

TEST_CASE("a run holds no more than its budget") {
  const scratch_folder folder;
  constexpr bytes size = 64_KiB;
  const pebbling::in_files disk{folder.path, {.overlaps = false}};
  const std::uint64_t slots = pebbling::slots_within({size * 7, size, size}, disk);
  const auto actions = pebbling::plan(pebbling::chain{200, {{slots}, {pebbling::unlimited, 2, 2}}});
  const std::size_t peak = peak_allocation([&] {
    values state(size.count() / sizeof(double));
    pebbling::run(
        actions, state, [](values&, forward_step) {}, [](values&, std::uint64_t) {},
        pebbling::in_ram{}, disk);
  });
  CHECK_THAT(bytes{peak} / size, WithinAbs(6.25, 0.25));
  CHECK(budget_named([&] { return pebbling::slots_within({size, size}, disk); }) ==
        2 * size.count());
}

TEST_CASE("a user's own store and codec work where ours do") {
  struct in_map {
    std::map<std::uint64_t, values> held;
    static in_map open(const values& /*first*/) { return {}; }
    void put(std::uint64_t step, const values& state) { held[step] = state; }
    void get(std::uint64_t step, values& state) const { state = held.at(step); }
    void take(std::uint64_t step, values& state) { state = held.extract(step).mapped(); }
    void erase(std::uint64_t step) { held.erase(step); }
  };
  struct mirror {
    static void encode(const values& state, std::vector<std::byte>& out) {
      pebbling::raw_codec{}.encode(state, out);
      std::ranges::reverse(out);
    }
    static void decode(std::span<const std::byte> in, values& state) {
      pebbling::raw_codec{}.decode(std::vector(in.rbegin(), in.rend()), state);
    }
  };
  const scratch_folder folder;
  sine_chain{}.run(with_disk(), in_map{}, pebbling::in_files{folder.path, mirror{}}).check(60);
}

TEST_CASE("the raw codec keeps the members that it is given, and their shapes") {
  struct mixed {
    Eigen::MatrixXf field;
    std::vector<int> counts;
    double time;
  };
  const pebbling::raw_codec coder{&mixed::field, &mixed::counts, &mixed::time};
  const mixed first{Eigen::MatrixXf::Identity(2, 3), {}, 0.25};
  std::vector<std::byte> coded;
  coder.encode(first, coded);
  mixed second{Eigen::MatrixXf::Zero(6, 1), {7}, 0};
  coder.decode(coded, second);
  REQUIRE(second.field.cols() == 3);
  CHECK((second.field == first.field && second.counts.empty() && second.time == 0.25));
  coded.pop_back();
  CHECK_THAT(refusal([&] { coder.decode(coded, second); }), says("the bytes end"));
}

TEST_CASE("a damaged or short file is an error, and no file stays") {
  const auto after = [](const std::function<void(const fs::path&)>& harm) {
    const scratch_folder folder;
    sine_chain model{100};
    return refusal<file_error>([&] {
      model.run(with_disk(), pebbling::in_ram{},
                pebbling::in_files{folder.path, {.overlaps = false}}, [&](const progress& now) {
                  if (now.done == 60) {
                    harm(folder.file());
                  }
                });
    });
  };
  CHECK_THAT(after([](const fs::path& path) { std::fstream{path}.seekp(500).put('!'); }),
             says("state 0 in pebbling_scratch is damaged: its checksum"));
  CHECK_THAT(after([](const fs::path& path) { fs::resize_file(path, 100); }),
             says("in pebbling_scratch cannot be read"));
}

TEST_CASE("a run that is killed leaves no checkpoint") {
  const scratch_folder folder;
  const pid_t child = fork();
  if (child == 0) {
    sine_chain{100}.run(with_disk(), pebbling::in_ram{},
                        pebbling::in_files{folder.path, {.overlaps = false}},
                        [&](const progress& now) {
                          if (now.done == 60 && fs::file_size(folder.file()) > 0) {
                            static_cast<void>(std::raise(SIGKILL));
                          }
                        });
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(WIFSIGNALED(status));
  CHECK(fs::is_empty(folder.path));
}

TEST_CASE("checkpoints of changing sizes reuse their file's space, and come back whole") {
  const scratch_folder folder;
  using bytes_state = std::vector<std::byte>;
  struct as_it_is {
    static void encode(const bytes_state& state, bytes_state& out) { out = state; }
    static void decode(std::span<const std::byte> in, bytes_state& state) {
      state.assign(in.begin(), in.end());
    }
  };
  bytes_state read;
  auto file =
      pebbling::in_files{folder.path, as_it_is{}, {.overlaps = GENERATE(false, true)}}.open(read);
  std::map<std::uint64_t, bytes_state> held;
  random_engine engine{12};
  for (int turn = 0; turn < 3000; ++turn) {
    const std::uint64_t step = uniform_below(engine, 20);
    if (const auto old = held.extract(step)) {
      file.take(step, read);
      REQUIRE(read == old.mapped());
    } else {
      held[step].assign(uniform_below(engine, 100), static_cast<std::byte>(turn));
      file.put(step, held[step]);
    }
  }
  CHECK(fs::file_size(folder.file()) < 2000);  // Some 75,000 bytes were written.
}

TEST_CASE("a write that fails, or a callback that throws, ends the run and leaves no file") {
  const scratch_folder folder;
  const auto run_in = [](const fs::path& path, const auto&... watcher) {
    sine_chain{1000}.run(with_disk(), pebbling::in_ram{}, pebbling::in_files{path}, watcher...);
  };
  const std::string message = refusal_of_large_files([&] { run_in(folder.path); });
  CHECK_THAT(message, says("state 0 in pebbling_scratch cannot be written: File too large"));

  CHECK_THAT(refusal<file_error>([&] { run_in(folder.path / "absent"); }),
             says("absent cannot be written"));
  CHECK_THAT(refusal<cancelled>(
                 [&] { run_in(folder.path, [](const progress& now) { return now.done < 70; }); }),
             says("cancelled"));
  values state(5);
  CHECK(refusal<std::logic_error>([&] {
          pebbling::run(
              with_disk(), state, [](values&, forward_step) {},
              [](values&, std::uint64_t) { throw std::logic_error{"mine"}; }, pebbling::in_ram{},
              pebbling::in_files{folder.path});
        }) == "mine");
}

TEST_CASE("measuring replays a copy, and gives costs that can be planned") {
  const scratch_folder folder;
  sine_chain model{1000};
  const pebbling::chain problem{
      .steps = 50,
      .tiers = {pebbling::measure_store(model.state, pebbling::in_ram{}, 2),
                pebbling::measure_store(model.state, pebbling::in_files{folder.path}, 9)},
      .forward = pebbling::measure_step(model.state, model.forwards())};
  CHECK((model.first_runs.empty() && model.state == values(1000, 0.5)));
  CHECK((problem.forward > 0 && problem.tiers[1].write > 0 && problem.tiers[1].read > 0));
  verified(problem, pebbling::plan(problem));
}

TEST_CASE("a freed slot in RAM keeps its state only where that was asked for") {
  const bool reuses = GENERATE(false, true);
  const auto state = std::make_shared<int>();
  auto slots = pebbling::in_ram{.reuses_memory = reuses}.open(state);
  slots.put(0, state);
  slots.erase(0);
  CHECK(state.use_count() == (reuses ? 2 : 1));
}

TEST_CASE("a write that overlaps fails at the next call, and one that does not fails at once") {
  const scratch_folder folder;
  const bool overlaps = GENERATE(false, true);
  const values state(1000);
  auto slots = pebbling::in_files{folder.path, {.overlaps = overlaps}}.open(state);
  bool has_returned = false;
  const std::string message = refusal_of_large_files([&] {
    slots.put(0, state);
    has_returned = true;
    slots.erase(0);
  });
  CHECK_THAT(message, says("cannot be written"));
  CHECK(has_returned == overlaps);
}

TEST_CASE("taking a checkpoint from a file fetches the one before it") {
  const scratch_folder folder;
  values state(5, 1);
  auto slots = pebbling::in_files{folder.path, {.overlaps = false}}.open(state);
  slots.put(0, state);
  slots.put(9, values(5, 2));
  slots.take(9, state);
  fs::resize_file(folder.file(), 0);
  slots.get(0, state);
  CHECK(state == values(5, 1));
}
