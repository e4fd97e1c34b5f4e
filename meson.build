project(
  'weft',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  # As one unit, a target parses Asio once, and its many small files inline into each other.
  default_options: [
    'buildtype=release',
    'b_ndebug=if-release',
    'warning_level=3',
    'unity=on',
    'unity_size=100',
  ],
)

cpp = meson.get_compiler('cpp')
assert(
  cpp.version().version_compare(cpp.get_id() == 'gcc' ? '>= 16' : '>= 22'),
  'weft needs GCC 16 or Clang 22, or a later one. Name it in CXX.',
)
add_project_arguments(
  # Debian's meson is too old to have this among the values of cpp_std.
  '--std=c++23',
  '-Wconversion',
  '-Wshadow',
  '-Wno-missing-field-initializers',
  '-fno-semantic-interposition',
  # In a unity build, GCC takes every lambda in a coroutine's frame for one in a header.
  cpp.get_supported_arguments('-Wno-subobject-linkage'),
  # When it inlines only one of the `new` and `delete` of Asio's frames, it takes them for no pair.
  cpp.get_id() == 'gcc' ? ['-Wno-mismatched-new-delete'] : [],
  language: 'cpp',
)

# Debian's Asio has no pkg-config file. Its 1.22 does not find Clang's coroutines by itself, and
# unless told, picks its allocator by the order of a file's includes.
cpp.has_header('asio.hpp', required: true)
asio_args = ['-DASIO_HAS_CO_AWAIT', '-DASIO_HAS_STD_COROUTINE', '-DASIO_HAS_STD_ALIGNED_ALLOC']
# Without RTTI, Asio has to be told to know its services and executors in another way. Whoever asks
# for that, every program that uses this build needs it too.
if cpp.get_define('__cpp_rtti') == '' or not get_option('cpp_rtti') or cpp.get_define('ASIO_NO_TYPEID') != ''
  asio_args += '-DASIO_NO_TYPEID'
endif
add_project_arguments(asio_args, language: 'cpp')
asio = declare_dependency(dependencies: dependency('threads'))
dl = dependency('dl')
fmt = dependency('fmt', version: '>= 9')
sodium = dependency('libsodium')
# libfabric and PMIx are loaded on first use, and xxHash is inlined.
libfabric = dependency('libfabric', version: '>= 1.17', include_type: 'system')
libfabric_headers = declare_dependency(
  dependencies: libfabric.partial_dependency(compile_args: true),
  # weft asks for the interface of 1.17. libfabric 2 still provides its wait sets, but deprecates them.
  compile_args: libfabric.version().version_compare('>= 2') ? ['-Wno-deprecated-declarations'] : [],
)
pmix = dependency('pmix', version: '>= 3', required: get_option('pmix'), include_type: 'system')
xxhash_headers = dependency('libxxhash', version: '>= 0.8').partial_dependency(compile_args: true)

# A subproject does not get those defaults, and the speed of these libraries depends on them.
as_one_unit = ['unity=on', 'unity_size=100']
version_define = '-DWEFT_VERSION="@0@"'.format(meson.project_version())

# Each layer is compiled once. The program and the tests link its archive, and library/ its objects.
as_layer = {'gnu_symbol_visibility': 'inlineshidden', 'pic': true}
export_include = include_directories('library/include')
# The program, the benchmarks and the tests share tools/common.
tools_include = include_directories('tools')

subdir('serial')
subdir('memory')
subdir('transport')
subdir('engine')
subdir('library')
summary('Jobs under a launcher (PMIx)', pmix.found(), bool_yn: true)
if meson.is_subproject()
  subdir_done()
endif

if get_option('tools')
  subdir('tools')
endif
if get_option('tests')
  python = find_program('python3')
  subdir('examples')
  subdir('tests')
endif
