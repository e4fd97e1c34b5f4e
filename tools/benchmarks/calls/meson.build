capnp_rpc = dependency('capnp-rpc', required: false)
capnp = find_program('capnp', required: false)
if not (capnp_rpc.found() and capnp.found())
  subdir_done()
endif

# Clang rejects the headers of Cap'n Proto 0.9 from C++20 on.
older_standard = '-std=c++17'

# Generated code is not ours to keep free of warnings.
generated_echo = custom_target(
  input: 'echo.capnp',
  output: ['echo.capnp.h', 'echo.capnp.c++'],
  command: [capnp, 'compile', '--src-prefix=@CURRENT_SOURCE_DIR@', '-oc++:@OUTDIR@', '@INPUT@'],
)
capnp_echo = static_library(
  'capnp-echo',
  generated_echo,
  dependencies: capnp_rpc,
  cpp_args: older_standard,
  override_options: ['warning_level=0', 'werror=false'],
  build_by_default: false,
)

executable(
  'capnp-calls',
  'with_capnp.cpp',
  generated_echo[0],
  cpp_args: [older_standard, '-isystem', meson.current_build_dir()],
  include_directories: [tools_include, transport_include],
  dependencies: [fmt, capnp_rpc],
  link_with: capnp_echo,
  build_by_default: false,
)
