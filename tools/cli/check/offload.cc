// The ops that a driver takes whole (stridewise/offload.h), against the core's kernels on the CPU.
//
// Each trial runs on both devices from the same numbers. It gives what it has computed, in a form
// that leaves no choice of signs, and any input that the driver might have been given in place.

#include <algorithm>
#include <cmath>
#include <limits>

#include "arrays.h"

namespace sw::cli {
namespace {

using Views = std::vector<View>;

// Makes a trial's inputs.
class Inputs {
 public:
  Inputs(sw_device* device, sw_dtype dtype) : device_(device), dtype_(dtype) {}

  sw_dtype dtype() const { return dtype_; }
  Inputs Real() const { return {device_, PartOf(dtype_)}; }

  // Parts from -1 to 1, which use all the bits of a float32.
  View Random(const Shape& shape) { return Upload(RandomParts(shape), shape); }

  // Matrices whose diagonals rise in steps that outweigh the rest, so that their eigenvalues and
  // singular values lie well apart. `edit` may change the parts.
  View Dominant(const Shape& shape, const std::function<void(Values&)>& edit = nullptr) {
    Values values = RandomParts(shape);
    const int64_t rows = shape[1];
    const int64_t columns = shape[2];
    for (int64_t matrix = 0; matrix < shape[0]; ++matrix) {
      for (int64_t i = 0; i < std::min(rows, columns); ++i) {
        values[((((matrix * rows) + i) * columns) + i) * parts()] = 4 * static_cast<double>(i + 4);
      }
    }
    if (edit) edit(values);
    return Upload(values, shape);
  }

  // Row-major matrices that begin one element into their memory, and have gaps between the rows.
  View Spaced(int64_t rows, int64_t columns) {
    const View whole = Random({rows + 1, columns + 3});
    return ViewOf(Describe(whole).buffer, dtype_, {rows, columns}, {columns + 3, 1},
                  SW_DTYPE_BITS(dtype_) / 8);
  }

 private:
  int64_t parts() const { return dtype_ == PartOf(dtype_) ? 1 : 2; }

  Values RandomParts(const Shape& shape) {
    int64_t count = parts();
    for (const int64_t extent : shape) count *= extent;
    ++seed_;
    return Tabulate(count, [&](int64_t i) { return std::ldexp(Noise(seed_, i), -31) - 1; });
  }

  View Upload(const Values& values, const Shape& shape) const {
    return ViewOf(cli::Upload(device_, Encode(PartOf(dtype_), values)), dtype_, shape);
  }

  sw_device* device_;
  sw_dtype dtype_;
  uint64_t seed_ = 0;
};

struct Trial {
  const char* name;
  std::function<Views(Inputs&)> run;
  double condition = 1;  // by which the problem magnifies rounding errors
  // The core's own method then has products, which must not pass for the driver's taking the op.
  bool is_large = false;
};

View Transposed(const View& x) { return Call("matrix_transpose", {x}); }

Views ResultsOf(const char* op, const std::vector<Argument>& arguments) {
  const List results = ListOf({});
  Check(sw_op_call(op, nullptr, ListOf(arguments), nullptr, results));
  Views views(client::SizeOf(results));
  for (int64_t i = 0; i < std::ssize(views); ++i) views[i] = ViewAt(results, i);
  return views;
}

Views Magnitudes(Views views) {
  for (View& view : views) view = Call("abs", {view});
  return views;
}

// The op must fail for the second of its matrices, at once or when its result is read.
Views ExpectRefusal(const char* op, const View& x) {
  try {
    Read(Call(op, {x}));
  } catch (const client::Failure& failure) {
    const bool names_it = std::string_view(failure.what()).find("at (1,)") != std::string::npos;
    Expect(failure.code() == SW_LINALG_ERROR && names_it, failure.what());
    return {};
  }
  throw std::runtime_error("the matrix was not refused");
}

std::vector<Trial> ProductTrials() {
  const auto product = [](const View& a, const View& b) {
    return Views{Call("matmul", {a, b}), a, b};
  };
  return {
      {"row-major",
       [=](Inputs& in) {
         const View a = in.Random({24, 72});
         return product(a, in.Random({72, 40}));
       }},
      {"the left transposed",
       [=](Inputs& in) {
         const View a = in.Random({35, 19});
         return product(Transposed(a), in.Random({35, 27}));
       }},
      {"the right transposed",
       [=](Inputs& in) {
         const View a = in.Random({16, 48});
         return product(a, Transposed(in.Random({32, 48})));
       }},
      {"with gaps",
       [=](Inputs& in) {
         const View a = in.Spaced(17, 24);
         return product(a, in.Spaced(24, 21));
       }},
      {"a batch",
       [=](Inputs& in) {
         const View a = in.Random({3, 13, 15});
         return product(a, in.Random({3, 15, 11}));
       }},
      {"a batch of two axes",
       [=](Inputs& in) {
         const View a = Call("permute_dims", {in.Random({2, 12, 3, 16}), Shape{0, 2, 1, 3}});
         return product(a, in.Random({2, 3, 16, 12}));
       }},
      {"into a wider array",
       [](Inputs& in) {
         const View out = in.Spaced(16, 24);
         const View a = in.Random({16, 32});
         Call("matmul", {a, in.Random({32, 24})}, out);
         return Views{ViewOf(Describe(out).buffer, in.dtype(), {17, 27})};
       }},
      {"with a wider result",
       [](Inputs& in) {
         const View a = in.Random({16, 400});
         const sw_dtype wider = in.dtype() == SW_FLOAT64 ? SW_FLOAT64 : SW_FLOAT32;
         return Views{Call("matmul", {a, Transposed(a), wider})};
       }},
  };
}

std::vector<Trial> ConvolutionTrials() {
  const auto trial = [](const char* name, const Shape& x, const Shape& w,
                        const std::vector<Argument>& rest) {
    return Trial{name, [=](Inputs& in) {
                   const View image = in.Random(x);
                   std::vector<Argument> arguments = {image, in.Random(w)};
                   arguments.insert(arguments.end(), rest.begin(), rest.end());
                   return Views{Call("conv", arguments), image};
                 }};
  };
  return {trial("padded", {2, 8, 9, 7}, {16, 8, 3, 3}, {Shape{1}, Shape{1}}),
          trial("strided and dilated", {1, 3, 14, 11}, {4, 3, 3, 2},
                {Shape{2, 1}, Shape{0, 2}, Shape{1, 3}}),
          trial("in groups", {2, 6, 20}, {9, 2, 4}, {Shape{1}, Shape{2}, Shape{1}, int64_t{3}}),
          trial("of volumes", {1, 2, 4, 5, 6}, {3, 2, 2, 3, 2}, {})};
}

std::vector<Trial> AttentionTrials() {
  const auto trial = [](const char* name, int64_t shared_heads, bool is_causal,
                        const std::function<View(const View&)>& make_mask = nullptr) {
    return Trial{name, [=](Inputs& in) {
                   const View q = in.Random({2, 4, 12, 16});
                   const View k = in.Random({2, shared_heads, 20, 16});
                   const View v = in.Random({2, shared_heads, 20, 8});
                   const View mask = make_mask ? make_mask(in.Random({12, 20})) : View();
                   return Views{Call("attention", {q, k, v, mask, is_causal, 0.75}), q, k, v};
                 }};
  };
  return {
      trial("plain", 4, false), trial("causal, in groups", 2, true),
      trial("with a mask to add", 4, false, [](const View& x) { return x; }),
      trial("with hidden keys", 1, true, [](const View& x) { return Call("greater", {x, 0.5}); })};
}

std::vector<Trial> FourierTrials() {
  const auto trial = [](const char* name, const char* op, const Shape& shape, const Shape& lengths,
                        const Shape& axes) {
    return Trial{name, [=](Inputs& in) {
                   const View x = (op[0] == 'r' ? in.Real() : in).Random(shape);
                   return Views{Call(op, {x, lengths, axes}), x};
                 }};
  };
  return {trial("rows", "fftn", {3, 64}, {64}, {1}),
          trial("columns", "fftn", {30, 5}, {30}, {0}),
          trial("a middle axis", "fftn", {2, 12, 3}, {12}, {1}),
          trial("inverse, of a prime length", "ifftn", {2, 131}, {131}, {1}),
          trial("padded images", "fftn", {2, 6, 7}, {8, 10}, {1, 2}),
          trial("images with channels", "ifftn", {6, 10, 3}, {6, 10}, {0, 1}),
          trial("from real numbers", "rfftn", {3, 48}, {48}, {1}),
          trial("from a real volume", "rfftn", {4, 6, 9}, {4, 6, 9}, {0, 1, 2}),
          trial("to real numbers", "irfftn", {3, 17}, {32}, {1}),
          trial("to a real image", "irfftn", {6, 8}, {6, 15}, {0, 1})};
}

constexpr int64_t kSide = 12;
// Past the width at which libraries turn to blocks.
constexpr int64_t kBlockedSide = 136;
// Of Inputs::Dominant, which is how far an error moves its vectors.
constexpr double kNormOverGap = kSide + 3;

// An edit of the second of three square matrices.
std::function<void(Values&)> FillSecond(double value) {
  return
      [=](Values& all) { std::fill_n(all.begin() + (std::ssize(all) / 3), all.size() / 3, value); };
}

// A matrix of NaNs, and no other, has a NaN in the op's last result.
Trial WithNan(const char* op) {
  return {"beside NaNs", [=](Inputs& in) {
            const View x = in.Dominant({3, kSide, kSide},
                                       FillSecond(std::numeric_limits<double>::quiet_NaN()));
            const View magnitudes = Magnitudes(ResultsOf(op, {x})).back();
            return Views{Call("sum", {Call("reshape", {magnitudes, Shape{3, -1}}), int64_t{1}})};
          }};
}

Trial OfDominant(const char* name, const char* op, int64_t rows, int64_t columns,
                 const std::vector<Argument>& options = {}) {
  return {name,
          [=](Inputs& in) {
            std::vector<Argument> arguments = {in.Dominant({2, rows, columns})};
            arguments.insert(arguments.end(), options.begin(), options.end());
            return Magnitudes(ResultsOf(op, arguments));
          },
          kNormOverGap};
}

// The further columns of a complete basis may be any, but they give each row the length 1.
Trial OfCompleteBasis(const char* op) {
  return {"complete", [=](Inputs& in) {
            const Views all = Magnitudes(ResultsOf(op, {in.Dominant({2, 17, kSide}), true}));
            return Views{Call("sum", {Call("square", {all[0]}), int64_t{2}}), all[1]};
          }};
}

Trial InBlocks(const char* op) {
  return {"in blocks",
          [=](Inputs& in) {
            return Magnitudes(ResultsOf(op, {in.Dominant({1, kBlockedSide, kBlockedSide})}));
          },
          kNormOverGap, /*is_large=*/true};
}

// The second matrix has this value throughout.
Trial Refused(const char* name, const char* op, double value = 0) {
  return {name, [=](Inputs& in) {
            return ExpectRefusal(op, in.Dominant({3, kSide, kSide}, FillSecond(value)));
          }};
}

std::vector<Trial> CholeskyTrials() {
  const auto factor = [](bool is_upper) {
    return [=](Inputs& in) {
      return ResultsOf("linalg_cholesky", {in.Dominant({2, kSide, kSide}), is_upper});
    };
  };
  return {{"lower", factor(false)},
          {"upper", factor(true)},
          InBlocks("linalg_cholesky"),
          Refused("not definite", "linalg_cholesky"),
          Refused("negative", "linalg_cholesky", -1),
          WithNan("linalg_cholesky")};
}

std::vector<Trial> LuTrials() {
  // Reversed rows need exchanges.
  const auto reversed = [](Inputs& in, int64_t columns) {
    return Call("flip", {in.Dominant({2, kSide, columns}), int64_t{1}});
  };
  return {{"tall", [=](Inputs& in) { return ResultsOf("linalg_lu", {reversed(in, 9)}); }},
          {"wide", [=](Inputs& in) { return ResultsOf("linalg_lu", {reversed(in, 15)}); }},
          {"solved",
           [=](Inputs& in) {
             const View a = reversed(in, kSide);
             return ResultsOf("linalg_solve", {a, in.Random({2, kSide, 5})});
           }},
          {"a determinant of 0",
           [](Inputs& in) {
             return ResultsOf("linalg_det", {in.Dominant({3, kSide, kSide}, FillSecond(0))});
           }},
          InBlocks("linalg_lu"),
          Refused("singular", "linalg_inv"),
          WithNan("linalg_det")};
}

std::vector<Trial> TriangularTrials() {
  const auto solve = [](bool is_lower, bool has_unit_diagonal) {
    return [=](Inputs& in) {
      const View a = in.Dominant({2, kSide, kSide});
      return ResultsOf("linalg_solve_triangular",
                       {a, in.Random({2, kSide, 5}), is_lower, has_unit_diagonal});
    };
  };
  return {{"upper", solve(false, false)}, {"lower, with a unit diagonal", solve(true, true)}};
}

std::vector<Trial> QrTrials() {
  return {OfDominant("tall", "linalg_qr", 17, kSide),
          OfDominant("wide", "linalg_qr", kSide, 17),
          OfDominant("R alone", "linalg_qr_r", 17, kSide),
          OfCompleteBasis("linalg_qr"),
          InBlocks("linalg_qr_r"),
          WithNan("linalg_qr_r")};
}

std::vector<Trial> EighTrials() {
  return {OfDominant("with vectors", "linalg_eigh", kSide, kSide),
          OfDominant("values alone", "linalg_eigvalsh", kSide, kSide, {true}),
          WithNan("linalg_eigh")};
}

std::vector<Trial> SvdTrials() {
  return {OfDominant("tall", "linalg_svd", 17, kSide, {false}),
          OfDominant("wide", "linalg_svd", kSide, 17, {false}),
          OfDominant("values alone", "linalg_svdvals", kSide, kSide),
          OfCompleteBasis("linalg_svd"),
          {"of rank 3",
           [](Inputs& in) {
             const View repeated = Call("tile", {in.Random({17, 3}), Shape{1, 4}});
             return ResultsOf("linalg_svdvals", {repeated});
           }},
          WithNan("linalg_svdvals")};
}

// As a share of an array's largest element. That of float32 is far below the error of TF32.
double ToleranceOf(sw_dtype dtype) {
  switch (PartOf(dtype)) {
    case SW_FLOAT16: return 0x1p-9;
    case SW_BFLOAT16: return 0x1p-6;
    case SW_FLOAT32: return 0x1p-16;
    default: return 0x1p-45;
  }
}

void ExpectClose(const View& actual, const View& expected, size_t number, double condition) {
  const Values found = Read(actual);
  const Values wanted = Read(expected);
  Expect(found.size() == wanted.size(), Text("array ", number, " has the wrong size"));
  double largest = 0;
  for (const double value : wanted) largest = std::fmax(largest, std::abs(value));
  const double tolerance = condition * largest * ToleranceOf(Describe(expected).dtype);
  for (size_t i = 0; i < found.size(); ++i) {
    if (std::isnan(wanted[i]) ? std::isnan(found[i]) : std::abs(found[i] - wanted[i]) <= tolerance)
      continue;
    Expect(false, Text("array ", number, ": element ", i, " of ", found.size(), " is ", found[i],
                       ", not ", wanted[i]));
  }
}

// Has the driver take all that it can. Plans keep who runs what, so none may pass in or out.
class AlwaysOffload {
 public:
  explicit AlwaysOffload(sw_device* device) : device_(device) {
    Check(sw_configure("offload", "always"));
    Check(sw_device_trim(device));
  }
  AlwaysOffload(const AlwaysOffload&) = delete;
  AlwaysOffload& operator=(const AlwaysOffload&) = delete;
  ~AlwaysOffload() {
    sw_status_release(sw_configure("offload", nullptr));
    sw_status_release(sw_device_trim(device_));
  }

 private:
  sw_device* device_;
};

// Says whether the driver has taken any of it.
bool RunTrial(sw_device* device, sw_dtype dtype, const Trial& trial) {
  const int64_t before = Query(device, "offloaded_dispatches");
  try {
    Inputs inputs(device, dtype);
    const Views actual = trial.run(inputs);
    Synchronize(device);
    if (Query(device, "offloaded_dispatches") == before) return false;
    const stridewise::Device cpu = stridewise::GetDevice("local-sync");
    Inputs same(cpu, dtype);
    const Views expected = trial.run(same);
    for (size_t i = 0; i < actual.size(); ++i)
      ExpectClose(actual[i], expected[i], i, trial.condition);
  } catch (const std::runtime_error& error) {
    Expect(false, Text(NameOf(dtype), ", ", trial.name, ": ", error.what()));
  }
  return true;
}

void RunTrials(sw_device* device, const std::vector<sw_dtype>& dtypes,
               const std::vector<Trial>& trials) {
  if (Query(device, "offloads") == 0)
    throw Skipped("the driver takes no whole ops, or the setting forbids it");
  Require(device, SW_BOOL);
  const AlwaysOffload always(device);
  bool has_taken = false;
  for (const sw_dtype dtype : dtypes) {
    if (!Supports(device, PartOf(dtype))) continue;
    for (const Trial& trial : trials) {
      if (has_taken || !trial.is_large) has_taken = RunTrial(device, dtype, trial) || has_taken;
    }
  }
  if (!has_taken) throw Skipped("the driver declines it");
}

}  // namespace

void AddOffloadChecks(Suite& suite) {
  const auto add = [&](const char* name, const std::vector<sw_dtype>& dtypes,
                       std::vector<Trial> (*trials)()) {
    suite.push_back(
        {Text("offload.", name), [=](sw_device* device) { RunTrials(device, dtypes, trials()); }});
  };
  const std::vector<sw_dtype> reals = {SW_FLOAT32, SW_FLOAT64, SW_FLOAT16, SW_BFLOAT16};
  const std::vector<sw_dtype> factored = {SW_FLOAT32, SW_FLOAT64, SW_COMPLEX64, SW_COMPLEX128};
  add("matmul", reals, ProductTrials);
  add("convolution", reals, ConvolutionTrials);
  add("attention", reals, AttentionTrials);
  add("fft", {SW_COMPLEX64, SW_COMPLEX128}, FourierTrials);
  add("cholesky", factored, CholeskyTrials);
  add("lu", factored, LuTrials);
  add("triangular_solve", factored, TriangularTrials);
  add("qr", factored, QrTrials);
  add("eigh", factored, EighTrials);
  add("svd", factored, SvdTrials);
}

}  // namespace sw::cli
