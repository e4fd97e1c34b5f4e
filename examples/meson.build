# Each is a program that checks its own results, and exits with 0 if they are right.
examples = ['key_value']

foreach name : examples
  test(name, executable(name, name + '.cpp', dependencies: weft_dep, build_by_default: false), suite: 'examples')
endforeach
