simulation = static_library(
  'simulation',
  'medium.cpp',
  'world.cpp',
  include_directories: ['..', transport_internals, engine_internals],
  dependencies: engine_dep,
  build_by_default: false,
)
simulation_dep = declare_dependency(
  include_directories: ['.', '..', transport_internals, engine_internals],
  link_with: [simulation, engine_support],
  dependencies: engine_dep,
)

simulation_tests = executable(
  'simulation-tests',
  'datagram_test.cpp',
  'party.cpp',
  'scenario.cpp',
  'seeds_test.cpp',
  dependencies: [doctest, simulation_dep],
  override_options: test_options,
  build_by_default: false,
)
test('simulation', simulation_tests, suite: 'transport', timeout: 600, priority: 1)
