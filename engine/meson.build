engine_include = include_directories('include')

# Pairing loads of what was just stored one by one stalls the processor on every message.
engine_args = cpp.get_supported_arguments('-mprfchw', '-fno-tree-slp-vectorize')

engine_lib = static_library(
  'weft-engine',
  'src/access/access_client.cpp',
  'src/access/access_server.cpp',
  'src/access/grant_table.cpp',
  'src/core.cpp',
  'src/counters.cpp',
  'src/credit/receive_window.cpp',
  'src/engine.cpp',
  'src/frames/frame_writer.cpp',
  'src/loop/alarm.cpp',
  'src/loop/asio_driver.cpp',
  'src/loop/forks.cpp',
  'src/loop/inbox.cpp',
  'src/loop/leases.cpp',
  'src/loop/operation.cpp',
  'src/loop/runtime.cpp',
  'src/loop/scheduler.cpp',
  'src/messages/batch_matching.cpp',
  'src/messages/copies_and_flushes.cpp',
  'src/messages/large_messages.cpp',
  'src/messages/matcher.cpp',
  'src/messages/message_reader.cpp',
  'src/messages/message_receiver.cpp',
  'src/messages/message_sender.cpp',
  'src/messages/posted_receives.cpp',
  'src/operations.cpp',
  'src/packed.cpp',
  'src/peers/acceptor.cpp',
  'src/peers/connection.cpp',
  'src/peers/connector.cpp',
  'src/peers/frame_dispatch.cpp',
  'src/peers/peer_table.cpp',
  'src/region.cpp',
  'src/transfers/transfer_receiver.cpp',
  'src/transfers/transfer_sender.cpp',
  'src/validation.cpp',
  'src/values.cpp',
  cpp_args: [version_define, engine_args],
  include_directories: [engine_include, 'src'],
  override_options: as_one_unit,
  dependencies: [serial_dep, transport_dep, asio, fmt, dl],
  kwargs: as_layer,
)

messaging_dep = declare_dependency(
  include_directories: engine_include,
  link_with: engine_lib,
  dependencies: [serial_dep, transport_dep, asio, fmt],
)

subdir('services')
subdir('launch')

# For tests, which may look at the parts.
engine_internals = include_directories('src')
engine_dep = declare_dependency(
  include_directories: [services_include, launch_include],
  link_with: [services_lib, launch_lib],
  dependencies: messaging_dep,
)
