# The examples and the benchmarks still run.

step_examples() {
  tools/demo
  run_examples lua5.4 build/lua5.4
}

step_viewer() { tools/test-viewer; }

# Nothing is timed against a limit here; this keeps the harness and its cases compiling.
step_bench() { tools/bench "small objects"; }
