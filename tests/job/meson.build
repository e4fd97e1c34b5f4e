job_tests = executable(
  'job-tests',
  'alone_test.cpp',
  'interfaces_test.cpp',
  dependencies: engine_test_dep,
  include_directories: engine_internals,
  override_options: ['optimization=0'],
  build_by_default: false,
)
test('alone', job_tests, suite: 'job', timeout: 120)

rank_program = executable(
  'rank',
  'rank.cpp',
  dependencies: [weft_dep, dl],
  override_options: ['optimization=0'],
  build_by_default: false,
)

shuffle_example = executable(
  'shuffle',
  '../../examples/shuffle.cpp',
  dependencies: weft_dep,
  override_options: ['optimization=0'],
  build_by_default: false,
)
test('shuffle', shuffle_example, suite: 'examples')

# These exit with 77 where there is no mpirun, or the user may not make namespaces.
if get_option('tools')
  foreach name : pmix.found() ? ['launcher', 'namespaces'] : ['no_pmix']
    test(
      name,
      find_program('python3'),
      args: ['-B', files(name + '_test.py'), '--verbose'],
      env: {
        'RANK': rank_program.full_path(),
        'SHUFFLE': shuffle_example.full_path(),
        'WEFT': weft_tool.full_path(),
      },
      depends: [rank_program, shuffle_example, weft_tool],
      suite: 'job',
      timeout: 300,
    )
  endforeach
endif
