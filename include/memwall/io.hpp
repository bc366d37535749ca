#pragma once

#include <memwall/io/read_sparse.hpp>
#include <memwall/io/read_table.hpp>
#include <memwall/io/sparse_samples.hpp>
#include <memwall/io/table.hpp>
#include <memwall/io/table_options.hpp>
#include <memwall/io/trace_reader.hpp>
#include <memwall/io/vocabulary.hpp>
