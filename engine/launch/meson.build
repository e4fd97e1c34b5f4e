# Jobs under a launcher. They see only the engine's public headers.
launch_include = include_directories('include')

launch_lib = static_library(
  'weft-launch',
  'src/blocking_task.cpp',
  'src/interfaces.cpp',
  'src/job.cpp',
  'src/join_error.cpp',
  'src/joining.cpp',
  'src/launcher.cpp',
  'src/mesh.cpp',
  pmix.found() ? 'src/pmix.cpp' : 'src/pmix_absent.cpp',
  include_directories: launch_include,
  override_options: as_one_unit,
  dependencies: [messaging_dep, sodium, dl, pmix.partial_dependency(compile_args: true)],
  kwargs: as_layer,
)
