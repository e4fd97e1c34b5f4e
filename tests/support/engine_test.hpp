// What every test of the engine includes.
#pragma once

#include <algorithm>
#include <deque>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "loop.hpp"
#include "remote.hpp"

template <>
struct doctest::StringMaker<std::error_code> {
  static String convert(const std::error_code& error) { return error.message().c_str(); }
};

template <>
struct doctest::StringMaker<weft::errc> : StringMaker<std::error_code> {};

template <>
struct doctest::StringMaker<std::string> {
  static String convert(const std::string& text) { return text.c_str(); }
};
