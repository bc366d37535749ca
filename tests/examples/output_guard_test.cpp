#include "common/output_guard.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iterator>
#include <memwall/core/detail/archive.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/interruption.hpp"
#include "common/progress_line.hpp"
#include "support/catch.hpp"

namespace {

/// A folder that holds one file, of the word "finished".
struct guarded_folder {
  std::string folder = "output_guard_scratch";
  std::string file = folder + "/file";
  std::string absent = folder + "/absent";

  guarded_folder() {
    std::filesystem::remove_all(folder);
    std::filesystem::create_directory(folder);
    examples::write_output({"--out", file}, "finished");
  }

  static std::string objection(const std::vector<examples::named_path>& inputs,
                               const std::vector<examples::named_path>& outputs) {
    return support::refusal<std::runtime_error>([&] { examples::guard_outputs(inputs, outputs); });
  }

  /// While `stream` is redirected to the file.
  [[nodiscard]] std::string objection(int stream, const std::string& input,
                                      const std::string& output) const {
    const memwall::detail::descriptor usual{fcntl(stream, F_DUPFD_CLOEXEC, 3)};
    const memwall::detail::descriptor opened{open(file.c_str(), O_RDWR | O_CLOEXEC)};
    if (!usual.is_open() || !opened.is_open()) {
      return "(it cannot be redirected)";
    }
    dup2(opened.number(), stream);
    std::string message = objection({{"the input", input}}, {{"--out", output}});
    dup2(usual.number(), stream);
    return message;
  }

  static std::string text_of(const std::string& path) {
    return memwall::detail::read_small_file("read", path, 100);
  }
};

}  // namespace

TEST_CASE_METHOD(guarded_folder, "an output may not be an input, by any name") {
  std::filesystem::create_symlink("file", folder + "/soft");
  std::filesystem::create_hard_link(file, folder + "/hard");
  for (const char* const name : {"/file", "/./file", "/soft", "/hard"}) {
    CHECK_THAT(objection({{"the input", file}}, {{"--out", folder + name}}),
               support::says("it is the same file as the input"));
  }
  CHECK_THAT(objection(STDIN_FILENO, "-", file), support::says("same file as the input"));
  CHECK_THAT(objection(STDOUT_FILENO, file, "-"), support::says("same file as the input"));
  CHECK_THAT(objection(STDOUT_FILENO, "", file), support::says("same file as standard output"));
  CHECK(objection(STDOUT_FILENO, "", "/dev/fd/1") == "(nothing was thrown)");
  REQUIRE(mkfifo((folder + "/pipe").c_str(), 0600) == 0);
  CHECK_THAT(objection({{"the input", folder + "/pipe"}}, {{"--save", file, true}}),
             support::says("may be what the pipe reads"));
  CHECK(text_of(file) == "finished");
  examples::write_output({"--out", file}, memwall::detail::archive_magic);
  CHECK(objection({{"the input", folder + "/pipe"}}, {{"--save", file, true}}) ==
        "(nothing was thrown)");
}

TEST_CASE_METHOD(guarded_folder,
                 "outputs must differ and be writable, and trying leaves no trace") {
  CHECK(objection(
            {{"the input", "/dev/null"}},
            {{"--a", file}, {"--b", absent}, {"--c", "/dev/null"}, {"--d", "-"}, {"--e", ""}}) ==
        "(nothing was thrown)");
  CHECK(std::distance(std::filesystem::directory_iterator{folder}, {}) == 1);
  std::filesystem::create_symlink("absent", folder + "/dangling");
  CHECK_THAT(objection({}, {{"--a", absent}, {"--b", folder + "/dangling"}}),
             support::says("same file as --a"));
  CHECK_THAT(objection({}, {{"--a", absent + "/file"}}), support::says("No such file"));
  CHECK_THAT(objection({}, {{"--a", folder}}), support::says("it is a folder"));
  CHECK_THAT(objection({}, {{"--a", "-", true}}), support::says("not a regular file"));
}

TEST_CASE_METHOD(guarded_folder,
                 "interrupted work stops, saves beside a file, and ends by its signal") {
  const int signal = GENERATE(SIGINT, SIGTERM);
  CHECK(examples::destination({"--save", file}) == file);
  const pid_t child = fork();
  if (child == 0) {
    static_cast<void>(std::signal(signal, SIG_DFL));
    examples::catch_interruptions();
    examples::progress_line watcher{false};
    std::string steps;
    while (watcher({"steps", steps.size(), 9}) && steps.size() < 9) {
      steps += '.';
      if (steps.size() == 3) {
        static_cast<void>(std::raise(signal));
        static_cast<void>(std::raise(signal));  // As `timeout` does.
      }
    }
    for (const std::string& path : {file, file, absent}) {
      examples::write_output({"--save", examples::destination({"--save", path})}, steps);
    }
    examples::end_if_interrupted();
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == signal));
  CHECK(text_of(file) == "finished");
  for (const std::string& path : {file + ".interrupted", file + ".interrupted2", absent}) {
    CHECK(text_of(path) == "...");
  }
}
