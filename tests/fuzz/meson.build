# As tests they only take a short run. CONTRIBUTING.md says how to fuzz in earnest.
foreach name, dependency : {'packet': simulation_dep, 'pack': serial_dep}
  fuzzer = executable(
    name + '-fuzzer',
    name + '_fuzzer.cpp',
    cpp_args: '-fsanitize=fuzzer',
    link_args: '-fsanitize=fuzzer',
    dependencies: dependency,
  )
  test(name, fuzzer, args: ['-seed=1', '-runs=2000'], suite: 'fuzz', timeout: 300)
endforeach
