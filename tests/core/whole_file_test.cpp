#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iterator>
#include <memwall/core/detail/whole_file.hpp>
#include <memwall/core/process.hpp>
#include <string>

#include "support/catch.hpp"

using namespace support;
using memwall::replace_file;

namespace {

namespace fs = std::filesystem;

/// A folder that holds one file, of the word "old".
struct folder_with_file {
  fs::path folder = "whole_file_test_scratch";
  fs::path file = folder / "saved";

  folder_with_file() {
    fs::remove_all(folder);
    fs::create_directory(folder);
    replace_file("save", file, "old");
  }

  [[nodiscard]] std::string content() const {
    return memwall::detail::read_small_file("read", file, 100);
  }
};

}  // namespace

TEST_CASE_METHOD(folder_with_file, "a killed save leaves the old file, and no other") {
  const int signal = GENERATE(SIGHUP, SIGKILL);
  const pid_t child = fork();
  if (child == 0) {
    static_cast<void>(std::signal(SIGHUP, SIG_DFL));
    {
      memwall::detail::draft_file draft{"save", file};
      draft.write(std::string(100'000, 'x'));
      static_cast<void>(std::raise(signal));
    }
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  REQUIRE(WIFSIGNALED(status));
  // Where a draft must have a name, only a signal that can wait leaves nothing.
  if (signal != SIGKILL || memwall::detail::open_unnamed(folder, 0600).is_open()) {
    CHECK(std::distance(fs::directory_iterator{folder}, {}) == 1);
  }
  CHECK(content() == "old");
  replace_file("save", file, "new");
  CHECK(content() == "new");
}

TEST_CASE_METHOD(folder_with_file, "a save that runs out of room leaves the old file alone") {
  const std::size_t size = GENERATE(200U, 200'000U);  // The first fails only when it is flushed.
  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit small{100, usual.rlim_max};
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  setrlimit(RLIMIT_FSIZE, &small);
  const auto message =
      refusal<memwall::file_error>([&] { replace_file("save", file, std::string(size, 'x')); });
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK_THAT(message, says("saved cannot be written: File too large"));
  CHECK(content() == "old");
  CHECK(std::distance(fs::directory_iterator{folder}, {}) == 1);
}

TEST_CASE_METHOD(folder_with_file, "a trial of a path changes nothing, and says what is wrong") {
  memwall::check_writable("--save", file);
  memwall::check_writable("--save", (folder / "new").string());
  CHECK(content() == "old");
  CHECK(std::distance(fs::directory_iterator{folder}, {}) == 1);
  const auto trial = [](const memwall::file_path& path) {
    return refusal<memwall::file_error>([&] { memwall::check_writable("--save", path); });
  };
  CHECK_THAT(trial(folder), says("it is not a regular file"));
  CHECK_THAT(trial(folder / "none" / "new"), says("No such file"));
  CHECK_THAT(trial(file / "new"), says("Not a directory"));
  CHECK_THAT(trial(""), says("No such file"));

  CHECK(!memwall::is_saved_file(*fs::directory_iterator{folder}));
  replace_file("save", file.u8string(), "\x89MEMWALL and more");
  CHECK(memwall::is_saved_file(file.c_str()));
}

TEST_CASE_METHOD(folder_with_file, "a save follows links to a new file, and refuses a loop") {
  fs::remove(file);
  fs::create_symlink("saved", folder / "inner");
  fs::create_symlink("inner", folder / "outer");
  replace_file("save", folder / "outer", "new");
  CHECK(content() == "new");
  CHECK(fs::is_symlink(folder / "outer"));

  fs::create_symlink("loop", folder / "loop");
  CHECK_THAT(refusal<memwall::file_error>([&] { replace_file("save", folder / "loop", "new"); }),
             says("loop cannot be written: Too many levels"));
}
