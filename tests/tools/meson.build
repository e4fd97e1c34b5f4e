test(
  'weft',
  find_program('python3'),
  args: [files('weft_test.py'), '--verbose'],
  env: {'WEFT': weft_tool.full_path()},
  depends: weft_tool,
  suite: 'tools',
  timeout: 300,
)
