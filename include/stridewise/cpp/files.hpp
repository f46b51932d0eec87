// Arrays and programs in .npy, .npz, .safetensors and .stridewise files. See docs/files.md.
//
//   Save("weights.safetensors", {{"w", w}, {"b", b}});
//   const Array w = Load("weights.safetensors", "gpu").array("w");
#ifndef STRIDEWISE_CPP_FILES_HPP_
#define STRIDEWISE_CPP_FILES_HPP_

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "stridewise/cpp/functions.hpp"

namespace stridewise {

// Stands for a member that is neither an array nor a program, such as a pickled object.
struct Unreadable {
  std::string reason;
};

struct Member {
  std::string name;  // That of a .npy file's array is empty.
  std::variant<Array, Program, Unreadable> value;
};

// What a file holds, in its order.
class Members {
 public:
  Members() = default;
  Members(std::initializer_list<Member> members) : members_(members) {}
  // One member without a name.
  Members(const Array& array) : members_{{"", array}} {}
  Members(const Program& program) : members_{{"", program}} {}

  void Add(Member member) { members_.push_back(std::move(member)); }

  size_t size() const { return members_.size(); }
  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }

  // Without a name, they give the file's only member.
  Array array() const { return As<Array>(Only()); }
  Array array(const std::string& name) const { return As<Array>(Named(name)); }
  Program program() const { return As<Program>(Only()); }
  Program program(const std::string& name) const { return As<Program>(Named(name)); }

 private:
  template <typename T>
  static T As(const Member& member) {
    if (const T* value = std::get_if<T>(&member.value)) return *value;
    const auto* unreadable = std::get_if<Unreadable>(&member.value);
    if (unreadable != nullptr) throw Error(SW_WRONG_TYPE, unreadable->reason);
    const char* fault = std::is_same_v<T, Array> ? "a program, not an array"  //
                                                 : "an array, not a program";
    const std::string subject = member.name.empty() ? "the member" : "'" + member.name + "'";
    throw Error(SW_WRONG_TYPE, subject + " is " + fault);
  }

  const Member& Only() const {
    if (size() == 1) return members_.front();
    throw Error(SW_INVALID_ARGUMENT, "name one member; " + Listing());
  }

  const Member& Named(const std::string& name) const {
    for (const Member& member : members_) {
      if (member.name == name) return member;
    }
    throw Error(SW_NOT_FOUND, "there is no member '" + name + "'; " + Listing());
  }

  std::string Listing() const {
    constexpr size_t kShown = 8;
    std::string text = "the file has " + std::to_string(size());
    for (size_t i = 0; i < size() && i < kShown; ++i) {
      text += (i == 0 ? ": '" : ", '") + members_[i].name + "'";
    }
    return size() > kShown ? text + ", ..." : text;
  }

  std::vector<Member> members_;
};

using Metadata = std::map<std::string, std::string>;

// The contents tell the format. `flags` are SW_LOAD_ bits; file.h explains them and the limit.
inline Members Load(const std::string& path, DeviceOrName device = {}, uint32_t flags = 0,
                    uint64_t max_expanded_bytes = SW_DEFAULT_MAX_EXPANDED_BYTES) {
  using internal::KindAt;
  using internal::ValueAt;
  List list;
  Check(sw_file_load(internal::CString(path), device.get(), flags, max_expanded_bytes, list.out()));
  Members members;
  for (int64_t i = 0; i < internal::SizeOf(list); i += 2) {
    Member member{KindAt(list, i) == SW_KIND_NULL ? "" : ValueAt<std::string>(list, i), Array()};
    if (KindAt(list, i + 1) == SW_KIND_VIEW) {
      member.value = Array(ViewAt(list, i + 1));
    } else if (KindAt(list, i + 1) == SW_KIND_FUNCTION) {
      member.value = Program(internal::HandleAt<sw_function>(list, i + 1, SW_KIND_FUNCTION));
    } else {
      member.value = Unreadable{ValueAt<std::string>(list, i + 1)};
    }
    members.Add(std::move(member));
  }
  return members;
}

// Reads no array.
inline Metadata LoadMetadata(const std::string& path) {
  List list;
  Check(sw_file_load_metadata(internal::CString(path), list.out()));
  const std::vector<std::string> words = internal::ValuesIn<std::string>(list);
  Metadata metadata;
  for (size_t i = 0; i + 1 < words.size(); i += 2) metadata[words[i]] = words[i + 1];
  return metadata;
}

// The end of the path tells the format. `flags` may be SW_SAVE_COMPRESSED.
inline void Save(const std::string& path, const Members& members, const Metadata& metadata = {},
                 uint32_t flags = 0) {
  using internal::Append;
  using internal::CString;
  const List list = MakeList();
  for (const auto& [name, value] : members) {
    name.empty() && members.size() == 1 ? Append(list, nullptr) : Append(list, CString(name));
    if (const auto* unreadable = std::get_if<Unreadable>(&value)) {
      throw Error(SW_WRONG_TYPE, unreadable->reason);
    }
    const auto* array = std::get_if<Array>(&value);
    array != nullptr ? Append(list, array->get()) : Append(list, std::get<Program>(value).get());
  }
  const List words = metadata.empty() ? List() : MakeList();
  for (const auto& [key, text] : metadata) {
    Append(words, CString(key));
    Append(words, CString(text));
  }
  Check(sw_file_save(CString(path), list, words, flags));
}

}  // namespace stridewise

#endif  // STRIDEWISE_CPP_FILES_HPP_
