project('consumer', 'cpp', default_options: ['cpp_std=c++20'])

executable('consumer', 'main.cpp', 'point.cpp', dependencies: dependency('weft'))
