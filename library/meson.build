# The one library that users link, made of the layers' objects, and all that is installed with it.

# Inline code knows the layout of the library's objects, so each minor release is a new ABI.
version_parts = meson.project_version().split('.')
abi_version = version_parts[0] + '.' + version_parts[1]

layer_objects = []
foreach layer : [serial_lib, memory_lib, transport_lib, engine_lib]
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

asio_version = cpp.get_define('ASIO_VERSION', prefix: '#include <asio/version.hpp>')
public_args = asio_args + ['-DWEFT_ASIO_VERSION=' + asio_version]

weft_dep = declare_dependency(
  compile_args: public_args,
  include_directories: [serial_include, memory_include, transport_include, engine_include],
  link_with: weft_lib,
  dependencies: [dependency('threads'), fmt],
)
meson.override_dependency('weft', weft_dep)

# The public headers, and of the others only those that they include.
headers = get_option('includedir') / 'weft'
install_subdir('../engine/include/weft', install_dir: get_option('includedir'))
install_subdir(
  '../serial/include/weft',
  install_dir: get_option('includedir'),
  exclude_files: 'serial/record.hpp',
)
install_headers(
  'include/weft/export.hpp',
  '../transport/include/weft/error.hpp',
  '../transport/include/weft/faults.hpp',
  install_dir: headers,
)
install_headers('../transport/include/weft/transport/timer.hpp', install_dir: headers / 'transport')
install_headers(
  '../memory/include/weft/memory/block_cache.hpp',
  '../memory/include/weft/memory/call_site.hpp',
  '../memory/include/weft/memory/intrusive_list.hpp',
  '../memory/include/weft/memory/keyed_queue.hpp',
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
  extra_cflags: public_args,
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
    'compile_args': ';'.join(public_args),
    'fmt_version': fmt.version(),
  }),
)
configure_file(
  input: 'weftConfigVersion.cmake.in',
  output: 'weftConfigVersion.cmake',
  configuration: {'version': meson.project_version(), 'abi_version': abi_version},
  install_dir: cmake_dir,
)
