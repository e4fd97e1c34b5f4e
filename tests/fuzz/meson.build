# The whole build is instrumented when `fuzzers` is on. CONTRIBUTING.md has the commands.
foreach name, dependency : {'packet': simulation_dep}
  executable(
    name + '-fuzzer',
    name + '_fuzzer.cpp',
    link_args: '-fsanitize=fuzzer',
    dependencies: dependency,
  )
endforeach
