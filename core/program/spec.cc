#include "core/program/spec.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/base/hash_tables.h"
#include "core/ops/op.h"
#include "stridewise/view.h"

namespace sw::program {
namespace {

constexpr size_t kMostSizes = 32;

Spec::Extent ExtentIn(const Slot& slot) {
  if (const auto* name = std::get_if<std::string>(&slot)) return *name;
  const std::optional<int64_t> extent = IntegerIn(slot);
  return extent ? Spec::Extent(*extent) : Spec::Extent();
}

Spec SpecIn(const Slot& slot) {
  const List* fields = ObjectIn<List>(slot);
  if (fields == nullptr || fields->size() != 3) {
    Fail(SW_WRONG_TYPE, "a spec is a list of a name, a dtype and a shape");
  }
  Spec spec{std::get<std::string>(fields->At(0, SW_KIND_STRING)),
            std::get<DType>(fields->At(1, SW_KIND_DTYPE))};
  if (KindOf(fields->At(2)) == SW_KIND_NULL) return spec;
  const List& shape = *ObjectIn<List>(fields->At(2, SW_KIND_LIST));
  std::ranges::transform(shape.slots(), std::back_inserter(spec.shape.emplace()), ExtentIn);
  return spec;
}

// Other names would be mistaken for formulas. Bytes past ASCII are letters of other scripts.
bool IsIdentifier(const std::string& name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::ranges::all_of(name, [](unsigned char c) {
           return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c);
         });
}

void CheckParameter(const Spec& spec) {
  const auto refuse = [&](const auto&... words) {
    Fail(SW_INVALID_ARGUMENT, "parameter '", spec.name, "' ", words...);
  };
  if (!spec.shape) {
    if (spec.dtype == DType::kInt64 || spec.dtype == DType::kFloat64) return;
    refuse("has no shape, so it must be an int64 or a float64, not ", Name(spec.dtype));
  }
  if (spec.extents().size() > SW_MAX_RANK) refuse("exceeds rank ", SW_MAX_RANK);
  for (const Spec::Extent& extent : spec.extents()) {
    const auto* name = std::get_if<std::string>(&extent);
    const auto* fixed = std::get_if<int64_t>(&extent);
    if (name != nullptr && !IsIdentifier(*name)) {
      refuse("has the size '", *name, "', but a size's name is made of letters, digits and _");
    }
    if (name == nullptr && (fixed == nullptr || *fixed < 0)) {
      refuse("has an extent that is neither a name nor an integer from 0 up");
    }
  }
}

}  // namespace

std::string ToText(const Spec& spec) {
  const std::string name = spec.name.empty() ? "" : spec.name + ": ";
  if (!spec.shape) return name + (IsInteger(spec.dtype) ? "int" : "float");
  const auto append = [](std::string* out, const Spec::Extent& extent) {
    const auto* fixed = std::get_if<int64_t>(&extent);
    const auto* text = std::get_if<std::string>(&extent);
    *out += fixed != nullptr ? absl::StrCat(*fixed) : text != nullptr ? *text : "?";
  };
  return absl::StrCat(name, Name(spec.dtype), "(", absl::StrJoin(*spec.shape, ", ", append),
                      spec.shape->size() == 1 ? ",)" : ")");
}

Ref<List> ToList(std::span<const Spec> specs) {
  Ref<List> list = MakeRef<List>();
  for (const Spec& spec : specs) {
    Ref<List> shape = MakeRef<List>();
    for (const Spec::Extent& extent : spec.extents()) {
      shape->Append(std::visit([](const auto& value) { return Slot(value); }, extent));
    }
    Ref<List> fields = MakeRef<List>();
    fields->Append(spec.name);
    fields->Append(spec.dtype);
    fields->Append(spec.shape ? Slot(Ref<Object>(std::move(shape))) : Slot());
    list->Append(Ref<Object>(std::move(fields)));
  }
  return list;
}

std::vector<Spec> SpecsIn(const List& list) {
  std::vector<Spec> specs;
  std::ranges::transform(list.slots(), std::back_inserter(specs), SpecIn);
  return specs;
}

std::vector<std::string> SizeNames(std::span<const Spec> parameters) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (std::ranges::find(names, name) != names.end()) return;
    if (names.size() == kMostSizes) {
      Fail(SW_INVALID_ARGUMENT, "the parameters exceed the limit of ", kMostSizes, " named sizes");
    }
    names.push_back(name);
  };
  HashSet<std::string_view> seen;
  for (const Spec& spec : parameters) {
    CheckParameter(spec);
    if (!seen.insert(spec.name).second) {
      Fail(SW_INVALID_ARGUMENT, "two parameters are named '", spec.name, "'");
    }
    if (!spec.shape && IsInteger(spec.dtype)) add(spec.name);
    for (const Spec::Extent& extent : spec.extents()) {
      if (const auto* name = std::get_if<std::string>(&extent)) add(*name);
    }
  }
  return names;
}

}  // namespace sw::program
