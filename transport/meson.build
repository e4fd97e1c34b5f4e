transport_include = include_directories('include')

transport_lib = static_library(
  'weft-transport',
  'src/accepted_session.cpp',
  'src/address.cpp',
  'src/answerer.cpp',
  'src/catalogue.cpp',
  'src/descriptor.cpp',
  'src/dialled_session.cpp',
  'src/dialler.cpp',
  'src/error.cpp',
  'src/fabric/connected_link.cpp',
  'src/fabric/connectionless_link.cpp',
  'src/fabric/domain.cpp',
  'src/fabric/event_queue.cpp',
  'src/fabric/library.cpp',
  'src/fabric/provider.cpp',
  'src/fabric/wait_set.cpp',
  'src/faulty_path.cpp',
  'src/fragment_supply.cpp',
  'src/handshake.cpp',
  'src/hub.cpp',
  'src/packet.cpp',
  'src/packet_network.cpp',
  'src/packet_session.cpp',
  'src/random_source.cpp',
  'src/receive_queue.cpp',
  'src/ring/greeting.cpp',
  'src/ring/local_socket.cpp',
  'src/ring/ring.cpp',
  'src/ring/ring_network.cpp',
  'src/ring/ring_session.cpp',
  'src/ring/segment.cpp',
  'src/route_probe.cpp',
  'src/send_queue.cpp',
  'src/sequence_tracker.cpp',
  'src/session.cpp',
  'src/socket_address.cpp',
  'src/switchboard.cpp',
  'src/timer.cpp',
  include_directories: transport_include,
  override_options: as_one_unit,
  dependencies: [serial_dep, memory_dep, libfabric_headers, dl, fmt, sodium, xxhash_headers],
)

# For tests of the parts.
transport_internals = include_directories('src')

transport_dep = declare_dependency(
  include_directories: transport_include,
  link_with: transport_lib,
  dependencies: memory_dep,
)
