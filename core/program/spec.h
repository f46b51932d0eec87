// The type of an argument or a result of an exported program, with its sizes by name.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/list.h"

namespace sw::program {

struct Spec {
  // A number, or the name of a size. A result may also have a formula, or nothing if none is known.
  using Extent = std::variant<std::monostate, int64_t, std::string>;

  std::span<const Extent> extents() const { return shape ? *shape : std::span<const Extent>(); }

  std::string name;
  DType dtype;
  // Without one it is a number: a float, or an integer that is a size of the same name.
  std::optional<std::vector<Extent>> shape;
};

// As in "x: float32(batch, 64)".
std::string ToText(const Spec& spec);

// To and from the lists of the C interface.
Ref<List> ToList(std::span<const Spec> specs);
std::vector<Spec> SpecsIn(const List& list);

// The names of the sizes, in the order of their first uses. Fails unless the specs can be the
// parameters of one program.
std::vector<std::string> SizeNames(std::span<const Spec> parameters);

}  // namespace sw::program
