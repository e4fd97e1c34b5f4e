calls_tests = executable(
  'calls-tests',
  'calls_test.cpp',
  'limits_test.cpp',
  'values_test.cpp',
  dependencies: engine_test_dep,
  override_options: ['optimization=0'],
  build_by_default: false,
)

foreach transport : ['tcp', 'shm']
  test(transport + ' calls', calls_tests, suite: 'engine', env: {'WEFT_TEST_TRANSPORT': transport}, timeout: 300)
endforeach
