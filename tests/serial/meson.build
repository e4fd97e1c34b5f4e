pack_format_page = meson.project_source_root() / 'docs' / 'pack-format.md'

serial_tests = executable(
  'serial-tests',
  'hostile_bytes_test.cpp',
  'pack_buffer_test.cpp',
  'pack_format_test.cpp',
  'packable_test.cpp',
  'plain_struct_test.cpp',
  'record_test.cpp',
  'round_trip_test.cpp',
  'value_test.cpp',
  cpp_args: '-DWEFT_PACK_FORMAT_PAGE="@0@"'.format(pack_format_page),
  dependencies: [doctest, serial_dep, fmt],
  override_options: test_options,
  build_by_default: false,
)
test('serial', serial_tests, suite: 'serial')
