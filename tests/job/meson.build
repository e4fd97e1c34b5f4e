job_tests = executable(
  'job-tests',
  'alone_test.cpp',
  'interfaces_test.cpp',
  dependencies: engine_test_dep,
  include_directories: include_directories('../../engine/launch/src'),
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

# These exit with 77 where there is no mpirun, or the user may not make namespaces.
if get_option('tools')
  foreach name : pmix.found() ? ['launcher', 'namespaces'] : ['no_pmix']
    test(
      name,
      python,
      args: [files(name + '_test.py'), '--verbose'],
      env: python_env + {
        'RANK': rank_program.full_path(),
        'SHUFFLE': example_programs['shuffle'].full_path(),
        'WEFT': weft_tool.full_path(),
      },
      depends: [rank_program, example_programs['shuffle'], weft_tool],
      suite: 'job',
      timeout: 300,
    )
  endforeach
endif
