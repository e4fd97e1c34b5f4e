engine_include = include_directories('include')

engine_lib = static_library(
  'weft-engine',
  'src/acceptor.cpp',
  'src/alarm.cpp',
  'src/borrower.cpp',
  'src/calls/call_error.cpp',
  'src/calls/call_line.cpp',
  'src/calls/call_server.cpp',
  'src/calls/caller.cpp',
  'src/calls/dispatcher.cpp',
  'src/calls/served_peer.cpp',
  'src/calls/wire.cpp',
  'src/connection.cpp',
  'src/core.cpp',
  'src/counters.cpp',
  'src/dialling.cpp',
  'src/engine.cpp',
  'src/frame_reader.cpp',
  'src/frame_writer.cpp',
  'src/inbound.cpp',
  'src/inbound_lane.cpp',
  'src/inbox.cpp',
  'src/lender.cpp',
  'src/loans.cpp',
  'src/matching.cpp',
  'src/operations.cpp',
  'src/outbound.cpp',
  'src/packed.cpp',
  'src/progress.cpp',
  'src/receive_window.cpp',
  'src/region.cpp',
  'src/transfer_receiver.cpp',
  'src/transfer_sender.cpp',
  'src/validation.cpp',
  'src/values.cpp',
  # Pairing loads of what was just stored one by one stalls the processor on every message.
  cpp_args: [version_define, '-fno-tree-slp-vectorize'],
  include_directories: engine_include,
  override_options: as_one_unit,
  dependencies: [serial_dep, transport_dep, asio, fmt],
  kwargs: as_layer,
)

# For tests of the parts.
engine_internals = include_directories('src')

engine_dep = declare_dependency(
  include_directories: engine_include,
  link_with: engine_lib,
  dependencies: [serial_dep, transport_dep, asio, fmt],
)
