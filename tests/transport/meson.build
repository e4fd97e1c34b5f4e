transport_tests = executable(
  'transport-tests',
  'address_test.cpp',
  'batch_test.cpp',
  'fragment_supply_test.cpp',
  'packet_test.cpp',
  'ring_test.cpp',
  'send_queue_test.cpp',
  'sequence_tracker_test.cpp',
  'timer_test.cpp',
  include_directories: transport_internals,
  dependencies: [doctest, serial_dep, transport_dep, dependency('threads')],
  override_options: test_options,
  build_by_default: false,
)
test('parts', transport_tests, suite: 'transport')
test('ring threads', transport_tests, args: '-ts=threads', suite: 'threads')
