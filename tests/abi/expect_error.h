// For the tests of the C++ wrappers.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "stridewise/stridewise.hpp"

namespace stridewise {

template <typename Action>
void ExpectError(sw_code code, const std::string& words, Action action) {
  try {
    action();
    ADD_FAILURE() << "no error about " << words;
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << error.what();
    EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
  }
}

}  // namespace stridewise
