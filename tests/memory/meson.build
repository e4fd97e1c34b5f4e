memory_tests = executable(
  'memory-tests',
  'block_cache_test.cpp',
  'fragment_pool_test.cpp',
  'interval_tree_test.cpp',
  'keyed_queue_test.cpp',
  'registry_test.cpp',
  dependencies: [doctest, memory_dep, dependency('threads')],
  override_options: test_options,
  build_by_default: false,
)
test('memory', memory_tests, suite: 'memory')
