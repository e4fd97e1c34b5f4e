# Each is a program that exits with 0 only if all went as it should.
examples = ['hello', 'beside_a_socket', 'engine_per_thread', 'key_value', 'lend_blocks', 'shuffle']
# These need each other.
echo = ['echo_server', 'echo_client']

example_programs = {}
foreach name : examples + echo
  example = executable(
    name,
    name + '.cpp',
    dependencies: weft_dep,
    override_options: 'optimization=0',
    build_by_default: false,
  )
  example_programs += {name: example}
  if name not in echo
    test(name, example, suite: 'examples')
  endif
endforeach

test(
  'echo_server',
  python,
  args: [files('echo_test.py'), example_programs['echo_server'], example_programs['echo_client']],
  suite: 'examples',
  timeout: 120,
)
