engine_support = static_library(
  'engine-support',
  '../support/loop.cpp',
  '../support/pattern.cpp',
  '../support/pending.cpp',
  '../support/remote.cpp',
  include_directories: tools_include,
  dependencies: engine_dep,
  override_options: test_options,
  build_by_default: false,
)
engine_test_dep = declare_dependency(link_with: engine_support, dependencies: [doctest, engine_dep])

engine_tests = executable(
  'engine-tests',
  'access_test.cpp',
  'awaiting_test.cpp',
  'batch_test.cpp',
  'cancellation_test.cpp',
  'closing_test.cpp',
  'connecting_test.cpp',
  'counters_test.cpp',
  'dropped_peer_test.cpp',
  'extending_test.cpp',
  'failure_test.cpp',
  'flow_control_test.cpp',
  'guest_test.cpp',
  'lifetime_test.cpp',
  'matching_test.cpp',
  'moving_test.cpp',
  'process_test.cpp',
  'region_test.cpp',
  'repair_test.cpp',
  'ring_test.cpp',
  'stranger_test.cpp',
  'tokens_test.cpp',
  'try_send_test.cpp',
  include_directories: tools_include,
  dependencies: engine_test_dep,
  override_options: test_options,
  build_by_default: false,
)

allocation_tests = executable(
  'allocation-tests',
  'allocation_test.cpp',
  link_args: '-Wl,--wrap=aligned_alloc',
  dependencies: engine_test_dep,
  override_options: test_options,
  build_by_default: false,
)

out_of_memory_tests = executable(
  'out-of-memory-tests',
  'out_of_memory_test.cpp',
  '../serial/watched_heap.cpp',
  dependencies: engine_test_dep,
  override_options: test_options,
  build_by_default: false,
)

rogue_tests = executable(
  'rogue-tests',
  'rogue_test.cpp',
  include_directories: engine_internals,
  dependencies: engine_test_dep,
  override_options: test_options,
  build_by_default: false,
)

foreach transport : ['tcp', 'udp', 'shm']
  common = {'env': {'WEFT_TEST_TRANSPORT': transport}, 'timeout': 600}
  test(transport, engine_tests, args: '-tse=slow', suite: 'engine', kwargs: common)
  test(transport + ' threads', engine_tests, args: '-ts=threads', suite: 'threads', kwargs: common)
  test(transport + ' allocations', allocation_tests, suite: 'engine', kwargs: common)
  test(transport + ' out of memory', out_of_memory_tests, suite: 'engine', kwargs: common)
  test(transport + ' rogues', rogue_tests, suite: 'engine', kwargs: common)
  test(
    transport + ' past 4 GiB',
    engine_tests,
    args: '-ts=slow',
    suite: 'slow',
    is_parallel: false,
    kwargs: common,
  )
endforeach
