# Each tests one room of the engine, with no engine.
room_tests = executable(
  'room-tests',
  'closing_test.cpp',
  'credit_test.cpp',
  'idle_policy_test.cpp',
  'matching_test.cpp',
  include_directories: engine_internals,
  dependencies: [doctest, messaging_dep],
  override_options: test_options,
  build_by_default: false,
)
test('rooms', room_tests, suite: 'engine', timeout: 120)
