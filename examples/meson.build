# Each is a program that exits with 0 only if all went as it should.
examples = ['hello', 'key_value', 'lend_blocks']

foreach name : examples
  test(name, executable(name, name + '.cpp', dependencies: weft_dep, build_by_default: false), suite: 'examples')
endforeach
