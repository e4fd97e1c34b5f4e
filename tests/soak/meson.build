soak = executable(
  'soak',
  'accessing.cpp',
  'attempt.cpp',
  'board.cpp',
  'calling.cpp',
  'conversation.cpp',
  'crew.cpp',
  'ledger.cpp',
  'main.cpp',
  'receiving.cpp',
  'sending.cpp',
  'supervisor.cpp',
  'tally.cpp',
  'worker.cpp',
  dependencies: [engine_dep, xxhash_headers],
  include_directories: ['..', tools_include],
  link_with: engine_support,
  override_options: test_options,
  build_by_default: false,
)

test('soak', soak, args: '4', suite: 'slow', is_parallel: false, timeout: 300)
