test(
  'weft',
  python,
  args: [files('weft_test.py'), '--verbose'],
  env: python_env + {'WEFT': weft_tool.full_path()},
  depends: weft_tool,
  suite: 'tools',
  timeout: 300,
)

compare_test = files('compare_test.py')
test('compare reports', python, args: [compare_test, 'Reporting'], env: python_env, suite: 'tools')
if get_option('compare').enabled()
  test(
    'compare one cell',
    python,
    args: [compare_test, 'Measuring'],
    env: python_env + {'BUILD': meson.project_build_root()},
    depends: [weft_tool, compared_programs],
    suite: 'slow',
    is_parallel: false,
    timeout: 120,
  )
endif
