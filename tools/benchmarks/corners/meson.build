corners = executable(
  'corners-benchmark',
  'beside_bulk.cpp',
  'crowd.cpp',
  'fan_in.cpp',
  'main.cpp',
  'many_tags.cpp',
  'race.cpp',
  'receives.cpp',
  'sizes.cpp',
  'tokens.cpp',
  'waiting.cpp',
  '../../common/child_process.cpp',
  include_directories: tools_include,
  link_with: workload_lib,
  dependencies: engine_dep,
  build_by_default: false,
)
benchmark('corners', corners, timeout: 900, verbose: true)
