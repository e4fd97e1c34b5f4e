pack_format_page = meson.project_source_root() / 'docs' / 'pack-format.md'

# Two copies of one plug-in. They take the library from the program that loads them.
serial_plugins = []
foreach copy : [['serial-plugin', []], ['serial-plugin-no-rtti', ['-fno-rtti']]]
  serial_plugins += shared_module(
    copy[0],
    'plugin.cpp',
    cpp_args: copy[1],
    include_directories: serial_include,
    gnu_symbol_visibility: 'hidden',
    override_options: test_options,
    build_by_default: false,
  )
endforeach

serial_tests = executable(
  'serial-tests',
  'hostile_bytes_test.cpp',
  'pack_buffer_test.cpp',
  'pack_format_test.cpp',
  'packable_test.cpp',
  'plain_struct_test.cpp',
  'plugin_test.cpp',
  'record_test.cpp',
  'round_trip_test.cpp',
  'value_test.cpp',
  cpp_args: [
    '-DWEFT_PACK_FORMAT_PAGE="@0@"'.format(pack_format_page),
    '-DWEFT_SERIAL_PLUGIN="@0@"'.format(serial_plugins[0].full_path()),
    '-DWEFT_SERIAL_PLUGIN_NO_RTTI="@0@"'.format(serial_plugins[1].full_path()),
  ],
  dependencies: [doctest, serial_dep, fmt, dl],
  export_dynamic: true,
  link_depends: serial_plugins,
  override_options: test_options,
  build_by_default: false,
)
test('serial', serial_tests, suite: 'serial')

# A program of their own, because they replace the global allocator.
serial_heap_tests = executable(
  'serial-heap-tests',
  'out_of_memory_test.cpp',
  'unpack_budget_test.cpp',
  'watched_heap.cpp',
  dependencies: [doctest, serial_dep],
  override_options: test_options,
  build_by_default: false,
)
test('serial-heap', serial_heap_tests, suite: 'serial')
