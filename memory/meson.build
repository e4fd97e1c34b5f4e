memory_include = [include_directories('include'), export_include]

memory_lib = static_library(
  'weft-memory',
  'src/block_cache.cpp',
  'src/fragment_pool.cpp',
  'src/keyed_queue.cpp',
  'src/pages.cpp',
  'src/registry.cpp',
  'src/spare_memory.cpp',
  include_directories: memory_include,
  kwargs: as_layer,
)

memory_dep = declare_dependency(include_directories: memory_include, link_with: memory_lib)
