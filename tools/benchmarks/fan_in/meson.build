benchmark(
  'fan-in',
  executable('fan-in-benchmark', 'main.cpp', dependencies: engine_dep, build_by_default: false),
  timeout: 120,
)
