# The case of programs_test.cmake for u_net. Its gradient must be the plain one, and its memory
# within a tenth over the budget. A sanitizer holds memory of its own.

function(expect_u_net_gradient)
  expect_number(2 2 identical_runs)
  expect_number(0 1e-4 finite_difference_error)
endfunction()

run(u_net --side 128 --batch 2 --channels 1 --pools 1 --percent 70 --json)
expect_u_net_gradient()
expect_number(1e-9 2 modelled_overhead)
if(NOT FLAGS MATCHES "-fsanitize")
  expect_number(0.7 1.1 peak_over_budget)
endif()

run(u_net --side 16 --batch 3 --channels 2 --pools 2 --percent 70 --spill --disk-cost 0
    --folder ${scratch} --json)
expect_u_net_gradient()
expect_number(1 1e9 spilled_bytes)
file(GLOB left ${scratch}/*)
if(left)
  message(FATAL_ERROR "left behind: ${left}")
endif()

expect_refusal(1 "--percent is too small; it must be at least [2-9][0-9]" u_net --side 8
               --pools 1 --percent 1 --spill)
expect_refusal(1 "it must be a multiple of 16" u_net --side 24)
expect_refusal(1 "absent cannot be written" u_net --side 4 --channels 1 --pools 1 --percent 200
               --spill --folder ${scratch}/absent)
