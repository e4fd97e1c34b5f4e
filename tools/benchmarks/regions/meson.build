benchmark(
  'regions',
  executable('regions-benchmark', 'main.cpp', dependencies: [memory_dep, fmt], build_by_default: false),
)
