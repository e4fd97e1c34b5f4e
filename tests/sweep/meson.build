sweep = executable(
  'sweep',
  '../support/pattern.cpp',
  'accessing.cpp',
  'allocator.cpp',
  'blame.cpp',
  'calling.cpp',
  'catalogue.cpp',
  'driver.cpp',
  'exchange.cpp',
  'injection.cpp',
  'ledger.cpp',
  'main.cpp',
  'messaging.cpp',
  'runner.cpp',
  'system_calls.cpp',
  'trial.cpp',
  dependencies: [weft_dep, dl],
  include_directories: ['..', tools_include],
  # libfabric is loaded later, and must find this program's allocator and system calls.
  export_dynamic: true,
  override_options: test_options,
  build_by_default: false,
)

foreach transport : ['tcp', 'udp', 'shm']
  common = {'env': {'WEFT_TEST_TRANSPORT': transport}, 'timeout': 1200}
  test(transport + ' sweep sample', sweep, args: 'sample', suite: 'engine', kwargs: common)
  kinds = ['new', 'malloc', 'system-call'] + (transport == 'tcp' ? ['short-send'] : [])
  foreach kind : kinds
    test(transport + ' sweep ' + kind, sweep, args: ['all', kind], suite: 'slow', kwargs: common)
  endforeach
endforeach
