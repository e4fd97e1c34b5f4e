# msgpack-cxx and cereal are header-only, and ship no pkg-config file.
protobuf = dependency('protobuf', required: false)
protoc = find_program('protoc', required: false)
if not (
  protobuf.found()
  and protoc.found()
  and cpp.has_header('msgpack.hpp')
  and cpp.has_header('cereal/cereal.hpp')
)
  subdir_done()
endif

# Generated code is not ours to keep free of warnings.
generated_messages = custom_target(
  input: 'messages.proto',
  output: ['messages.pb.h', 'messages.pb.cc'],
  command: [protoc, '--proto_path=@CURRENT_SOURCE_DIR@', '--cpp_out=@OUTDIR@', '@INPUT@'],
)
protobuf_messages = static_library(
  'protobuf-messages',
  generated_messages,
  dependencies: protobuf,
  override_options: ['warning_level=0', 'werror=false'],
  build_by_default: false,
)

serial_benchmark = executable(
  'serial-benchmark',
  'main.cpp',
  'messages.cpp',
  'with_cereal.cpp',
  'with_msgpack.cpp',
  'with_protobuf.cpp',
  'with_weft.cpp',
  generated_messages[0],
  cpp_args: ['-DMSGPACK_NO_BOOST', '-isystem', meson.current_build_dir()],
  dependencies: [serial_dep, fmt, protobuf],
  link_with: protobuf_messages,
  build_by_default: false,
)
benchmark('serial', serial_benchmark, timeout: 120)
