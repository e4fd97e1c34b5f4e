serial_include = [include_directories('include'), export_include]

serial_lib = static_library(
  'weft-serial',
  'src/header.cpp',
  'src/item.cpp',
  'src/number.cpp',
  'src/pack_buffer.cpp',
  'src/pack_error.cpp',
  'src/pack_type.cpp',
  'src/printer.cpp',
  'src/sink.cpp',
  'src/source.cpp',
  'src/type_registry.cpp',
  'src/value.cpp',
  'src/value_arithmetic.cpp',
  'src/value_order.cpp',
  include_directories: serial_include,
  kwargs: as_layer,
)

serial_dep = declare_dependency(include_directories: serial_include, link_with: serial_lib)
