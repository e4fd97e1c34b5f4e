if not get_option('compare').enabled()
  subdir_done()
endif

programs = {
  'floor': ['floor.cpp', []],
  'ucx': ['ucx.cpp', dependency('ucx', include_type: 'system')],
  'ompi': ['mpi.cpp', dependency('ompi-c', include_type: 'system')],
  'ofi': ['fabric.cpp', dependency('libfabric')],
  'zeromq': ['zeromq.cpp', dependency('libzmq', include_type: 'system')],
}

newest = get_option('compare_newest')
if newest != ''
  # libfabric keeps its binary interface, so the system's headers serve.
  foreach name, parts : {
    'ucx-new': ['ucx.cpp', ['libucp.so', 'libucs.so'], ['-isystem', newest / 'include']],
    'ompi-new': ['mpi.cpp', ['libmpi.so'], ['-isystem', newest / 'include']],
    'ofi-new': ['fabric.cpp', ['libfabric.so.1'], []],
  }
    link_args = ['-Wl,-rpath,' + newest / 'lib']
    foreach file : parts[1]
      link_args += newest / 'lib' / file
    endforeach
    programs += {name: [parts[0], declare_dependency(compile_args: parts[2], link_args: link_args)]}
  endforeach
endif

compared_programs = []
foreach name, parts : programs
  compared_programs += executable(
    name,
    parts[0],
    cpp_args: '-DOMPI_SKIP_MPICXX',
    include_directories: tools_include,
    dependencies: [parts[1], fmt, transport_dep],
    override_options: ['optimization=2', 'unity=off'],
  )
endforeach
