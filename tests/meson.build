# doctest is header-only, and ships no pkg-config file.
cpp.has_header('doctest/doctest.h', required: true)
# Clang warns of its __COUNTER__, and of a header that Debian's version includes.
doctest_args = cpp.get_id() == 'clang' ? ['-Wno-c2y-extensions', '-Wno-#warnings'] : []

# Tests compile quickly. The library under test is still optimised.
test_options = ['optimization=1']
doctest_main = static_library(
  'doctest-main',
  'support/main.cpp',
  cpp_args: doctest_args,
  override_options: ['optimization=0'],
  build_by_default: false,
)
doctest = declare_dependency(
  compile_args: ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS', doctest_args],
  include_directories: '.',
  link_with: doctest_main,
)

suppressions = meson.current_source_dir() / 'support/leaks.supp'
known_leaks = {'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + suppressions}
# The `threads` suite repeats, for ThreadSanitizer, the cases of other suites that use threads.
add_test_setup('quick', exclude_suites: ['slow', 'threads'], env: known_leaks, is_default: true)
add_test_setup('all', env: known_leaks)

python_env = {'PYTHONPATH': meson.current_source_dir() / 'support', 'PYTHONDONTWRITEBYTECODE': '1'}

subdir('serial')
subdir('memory')
subdir('transport')
subdir('rooms')
subdir('engine')
subdir('providers')
subdir('calls')
subdir('job')
subdir('simulation')
subdir('soak')
subdir('sweep')
subdir('install')
if get_option('tools')
  subdir('tools')
endif
if get_option('fuzzers')
  subdir('fuzz')
endif
