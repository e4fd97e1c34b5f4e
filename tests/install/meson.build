# The tests of the public interface again, linked to the library that gets installed, which shows
# that it exports all that they need. Nothing is compiled twice.
foreach name, tests : {'serial': serial_tests, 'engine': engine_tests, 'calls': calls_tests}
  relinked = executable(
    name + '-library-tests',
    objects: [
      tests.extract_all_objects(recursive: false),
      engine_support.extract_all_objects(recursive: false),
    ],
    dependencies: [doctest, weft_dep],
    build_by_default: false,
  )
  test(
    name,
    relinked,
    args: '-tse=slow',
    env: {'WEFT_TEST_TRANSPORT': 'shm'},
    suite: 'library',
    timeout: 600,
  )
endforeach
