weft_tool = executable(
  'weft',
  'cli/client.cpp',
  'cli/dump_file.cpp',
  'cli/loan.cpp',
  'cli/main.cpp',
  'cli/report.cpp',
  'cli/second_process.cpp',
  'cli/server.cpp',
  'cli/settings.cpp',
  'cli/text.cpp',
  'cli/workload.cpp',
  cpp_args: version_define,
  dependencies: [weft_dep, dependency('CLI11')],
)
subdir('benchmarks/corners')
subdir('benchmarks/regions')
subdir('benchmarks/serial')
subdir('benchmarks/calls')
