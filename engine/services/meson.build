# Calls. They see only the engine's public headers.
services_include = include_directories('include')

services_lib = static_library(
  'weft-services',
  'src/call_channel.cpp',
  'src/call_error.cpp',
  'src/call_server.cpp',
  'src/caller.cpp',
  'src/dispatcher.cpp',
  'src/served_peer.cpp',
  'src/wire.cpp',
  cpp_args: engine_args,
  include_directories: services_include,
  override_options: as_one_unit,
  dependencies: messaging_dep,
  kwargs: as_layer,
)
