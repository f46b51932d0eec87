// The programs of a .stridewise file, for `run` and `bench`. A target is FILE or FILE:NAME.
#pragma once

#include <ostream>

#include "commands.h"
#include "run_values.h"

namespace sw::cli {

bool NamesSavedProgram(const std::string& target);

// A call of one, with its arguments loaded.
class SavedCall {
 public:
  SavedCall(const std::string& target, const std::vector<std::string>& arguments,
            const ValueLoader& loader);

  // A failure shows the signature.
  Owned<sw_list> Run() const;

  const std::string& signature() const { return signature_; }
  // Empty for a result that has none.
  const std::vector<std::string>& result_names() const { return result_names_; }

 private:
  Owned<sw_function> function_;
  Owned<sw_list> arguments_ = ListOf();
  std::string signature_;
  std::vector<std::string> result_names_;
};

void ListSavedPrograms(std::ostream& out, const std::string& target, const Style& style);

}  // namespace sw::cli
