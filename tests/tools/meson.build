python = find_program('python3')

test(
  'weft',
  python,
  args: [files('weft_test.py'), '--verbose'],
  env: {'WEFT': weft_tool.full_path()},
  depends: weft_tool,
  suite: 'tools',
  timeout: 300,
)

compare_test = files('compare_test.py')
test('compare reports', python, args: [compare_test, 'Reporting'], suite: 'tools')
if get_option('compare').enabled()
  test(
    'compare one cell',
    python,
    args: [compare_test, 'Measuring'],
    env: {'BUILD': meson.project_build_root()},
    depends: [weft_tool, compared_programs],
    suite: 'slow',
    is_parallel: false,
    timeout: 120,
  )
endif
