# Each is a program that exits with 0 only if all went as it should.
examples = ['hello', 'key_value', 'lend_blocks']

foreach name : examples
  example = executable(
    name,
    name + '.cpp',
    dependencies: weft_dep,
    override_options: 'optimization=1',
    build_by_default: false,
  )
  test(name, example, suite: 'examples')
endforeach
