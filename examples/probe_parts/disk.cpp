#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memwall/core.hpp>
#include <memwall/core/detail/system/files.hpp>
#include <memwall/hardware/presets.hpp>
#include <string>
#include <system_error>
#include <vector>

#include "probe_parts/measure.hpp"

namespace probe_parts {
namespace {

/// It has no name, so nothing is left behind however the program ends.
class nameless_file {
 public:
  explicit nameless_file(const std::filesystem::path& folder)
      : folder_{folder.string()}, file_{memwall::detail::open_scratch(folder_)} {
    require(file_.is_open());
  }

  /// Returns once the device has it.
  void write(const void* data, std::size_t size, std::size_t at) const {
    require(file_.write({static_cast<const std::byte*>(data), size}, at));
    require(fdatasync(file_.number()) == 0);
  }
  void read(void* data, std::size_t size, std::size_t at) const {
    require(file_.read({static_cast<std::byte*>(data), size}, at));
  }
  void advise(int advice) const {
    errno = posix_fadvise(file_.number(), 0, 0, advice);
    require(errno == 0);
  }

 private:
  void require(bool holds) const {
    if (!holds) {
      throw std::system_error{errno, std::generic_category(), "a file in " + folder_};
    }
  }

  std::string folder_;
  memwall::detail::descriptor file_;
};

}  // namespace

memwall::level measure_disk(const std::filesystem::path& folder, const memwall::level& memory,
                            const effort& spent) {
  memwall::level disk = memwall::presets::nvme;
  disk.name = "disk";
  const std::uint64_t room = space(folder).available;
  disk.capacity = memwall::bytes{room};
  const nameless_file file{folder};
  memwall::random_engine engine{1};
  std::vector<std::uint64_t> data(std::size_t{1} << 20);
  std::ranges::generate(data, std::ref(engine));  // So that a file system cannot compress it.
  const std::size_t piece = data.size() * sizeof(std::uint64_t);
  const auto rate = [](std::size_t size, memwall::seconds time) {
    return memwall::bytes_per_second{static_cast<double>(size) / time.count()};
  };
  // Sets the bandwidth. Returns the bytes moved before the time or `most` ran out.
  const auto stream = [&](std::size_t most, memwall::access_cost& cost, const auto& transfer) {
    std::size_t size = 0;
    memwall::seconds time;
    for (; size == 0 || (size < most && time < spent.each * 4); size += piece) {
      time += time_of([&] { transfer(size); });
    }
    cost.bandwidth = rate(size, time);
    return size;
  };
  // A folder may be in RAM, where the file counts against a container's limit.
  const std::size_t most =
      std::min({spent.most.count() / 4, memory.capacity.count() / 4, room / 2});
  const std::size_t size =
      stream(most, disk.write, [&](std::size_t at) { file.write(data.data(), piece, at); });
  file.advise(POSIX_FADV_DONTNEED);
  stream(size, disk.read, [&](std::size_t at) { file.read(data.data(), piece, at); });

  const std::size_t block = disk.block_size.count();
  const auto any_block = [&] { return block * memwall::uniform_below(engine, size / block); };
  file.advise(POSIX_FADV_RANDOM);
  file.advise(POSIX_FADV_DONTNEED);
  std::vector<memwall::seconds> reads;  // Few enough that nearly all are of new blocks.
  for (memwall::seconds time; reads.size() < 200 && time < spent.each * 2; time += reads.back()) {
    reads.push_back(time_of([&] { file.read(data.data(), block, any_block()); }));
  }
  std::ranges::sort(reads);
  disk.read.latency = reads[reads.size() / 2];
  disk.write.latency = usual_time(spent.each, [&] { file.write(data.data(), block, any_block()); });
  return disk;
}

}  // namespace probe_parts
