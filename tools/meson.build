# The timed loops are a unit of their own, since in a large one the compiler runs out of inlining.
workload_lib = static_library(
  'workload',
  'cli/workload.cpp',
  include_directories: tools_include,
  dependencies: weft_dep,
)

weft_tool = executable(
  'weft',
  'cli/alltoall.cpp',
  'cli/chart.cpp',
  'cli/client.cpp',
  'cli/command_line.cpp',
  'cli/console.cpp',
  'cli/dump_file.cpp',
  'cli/loan.cpp',
  'cli/main.cpp',
  'cli/print_info.cpp',
  'cli/report.cpp',
  'cli/second_process.cpp',
  'cli/server.cpp',
  'cli/stats.cpp',
  'cli/text.cpp',
  'common/child_process.cpp',
  cpp_args: version_define,
  include_directories: tools_include,
  link_with: workload_lib,
  dependencies: [weft_dep, dependency('CLI11')],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)

subdir('compare')

# Meson builds whatever a benchmark needs by default, which an install should not wait for.
if not get_option('tests')
  subdir_done()
endif
subdir('benchmarks/corners')
subdir('benchmarks/regions')
subdir('benchmarks/serial')
subdir('benchmarks/calls')
