# The case of the output_layer program. programs_test.cmake includes this, and defines what it calls.

file(WRITE ${scratch}/weights.csv "x,y\n3,0\n0,4\n-2,-7\n3,0\n")
file(WRITE ${scratch}/inputs.csv "x,y\n3,4\n6,0\n-1,0\n")
file(WRITE ${scratch}/biases.csv "bias\n0\n-9\n40\n1.5\n")
set(head output_layer ${scratch}/weights.csv ${scratch}/inputs.csv)

run(${head} --biases ${scratch}/biases.csv --samples ${scratch}/inputs.csv --top 2 --json)
expect_number(4 4 labels)
expect_number(1 1 agreement)
expect_number(1e-12 100 seconds_per_input)
run(${head} --top 9)
expect_output("agreement   100.00% on 3 inputs")

expect_refusal(1 "there are 6 biases" ${head} --biases ${scratch}/inputs.csv)
expect_refusal(1 "the samples have 1 columns" ${head} --samples ${scratch}/biases.csv)
expect_refusal(1 "agreement is 99" ${head} --agreement 99)
expect_refusal(1 "must have 2 columns" output_layer ${scratch}/weights.csv ${scratch}/biases.csv)
