#pragma once

// Each system has these. A call that fails leaves its cause in `errno`.
//
//   descriptor               owns an open file, or none, for one thread at a time
//   open_scratch(folder)     a private file that vanishes however the process ends
//   open_to_read(path)       a `FILE*`, or null
//   regular_file_size(path)  in bytes, or -1
//   replacement              a file that takes its name at `commit`, and until then leaves the old
//                            one whole. A link is followed, even to no file yet.

#ifdef _WIN32
#include <memwall/core/detail/system/windows_files.hpp>
#else
#include <memwall/core/detail/system/posix_files.hpp>
#endif
