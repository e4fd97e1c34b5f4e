# The one library that users link, made of the layers' objects, and all that is installed with it.

# Inline code knows the layout of the library's objects, so each minor release is a new ABI.
version_parts = meson.project_version().split('.')
abi_version = version_parts[0] + '.' + version_parts[1]

layer_objects = []
foreach layer : [serial_lib, memory_lib, transport_lib, engine_lib, services_lib, launch_lib]
  layer_objects += layer.extract_all_objects(recursive: false)
endforeach

weft_lib = library(
  'weft',
  objects: layer_objects,
  dependencies: [asio, fmt, dl, sodium],
  version: meson.project_version(),
  soversion: abi_version,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    # Calls within the library go straight to their target.
    '-Wl,-Bsymbolic-functions',
    # Asio's static objects may point into the library for as long as the process lives.
    '-Wl,-z,nodelete',
  ],
  link_depends: 'exports.map',
  install: true,
)

headers = get_option('includedir') / 'weft'

# The settings that a program must share with this build. detail/settings.hpp compares them.
built_with = custom_target(
  input: cpp.preprocess(
    'weft_built_with.hpp.in',
    output: 'weft_built_with.ii',
    include_directories: export_include,
    # Meson 1.0 would take it for assembly, and adds a -c that Clang warns of.
    kwargs: meson.version().version_compare('< 1.3.2') ? {'compile_args': ['-xc++', '-w']} : {},
  ),
  output: 'weft_built_with.hpp',
  command: ['sed', '-n', '/^namespace weft::detail::built_with/,$p', '@INPUT@'],
  capture: true,
  install: true,
  install_dir: headers / 'detail',
)

weft_dep = declare_dependency(
  compile_args: asio_args,
  sources: built_with,
  include_directories: ['.', serial_include, memory_include, transport_include, engine_include, services_include, launch_include],
  link_with: weft_lib,
  dependencies: [dependency('threads'), fmt],
)
meson.override_dependency('weft', weft_dep)

# The public headers, and of the others only those that they include.
foreach part : ['engine', 'engine/services', 'engine/launch']
  install_subdir('..' / part / 'include/weft', install_dir: get_option('includedir'))
endforeach
install_subdir(
  '../serial/include/weft',
  install_dir: get_option('includedir'),
  exclude_files: ['serial/record.hpp', 'serial/typed_text.hpp'],
)
install_headers(
  'include/weft/export.hpp',
  'include/weft/weft.hpp',
  '../transport/include/weft/error.hpp',
  '../transport/include/weft/faults.hpp',
  install_dir: headers,
)
install_headers('include/weft/detail/settings.hpp', install_dir: headers / 'detail')
install_headers('../transport/include/weft/transport/timer.hpp', install_dir: headers / 'transport')
install_headers(
  '../memory/include/weft/memory/block_cache.hpp',
  '../memory/include/weft/memory/call_site.hpp',
  '../memory/include/weft/memory/intrusive_list.hpp',
  '../memory/include/weft/memory/keyed_queue.hpp',
  '../memory/include/weft/memory/spare_memory.hpp',
  install_dir: headers / 'memory',
)

is_static = get_option('default_library') == 'static'
# Outside the system's own directories, a program has to be told where the library is.
run_path = is_static or get_option('prefix') == '/usr' ? [] : ['-Wl,-rpath,${libdir}']

import('pkgconfig').generate(
  weft_lib,
  description: 'Tagged messages between processes, from inside an Asio event loop',
  requires: fmt,
  libraries: [dependency('threads'), run_path],
  extra_cflags: asio_args,
)

cmake_dir = get_option('libdir') / 'cmake/weft'
import('cmake').configure_package_config_file(
  name: 'weft',
  input: 'weftConfig.cmake.in',
  install_dir: cmake_dir,
  configuration: configuration_data({
    'kind': is_static ? 'STATIC' : 'SHARED',
    'library': get_option('libdir') / (is_static ? 'libweft.a' : 'libweft.so.' + abi_version),
    'includedir': get_option('includedir'),
    'compile_args': ';'.join(asio_args),
    'fmt_version': fmt.version(),
  }),
)
configure_file(
  input: 'weftConfigVersion.cmake.in',
  output: 'weftConfigVersion.cmake',
  configuration: {'version': meson.project_version(), 'abi_version': abi_version},
  install_dir: cmake_dir,
)
