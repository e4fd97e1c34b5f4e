serial_tests = executable(
  'serial-tests',
  'record_test.cpp',
  dependencies: [doctest, serial_dep],
  override_options: test_options,
  build_by_default: false,
)
test('serial', serial_tests, suite: 'serial')
