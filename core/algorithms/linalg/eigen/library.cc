// stridewise-eigen: eigenproblems, by Eigen's shifted QR iteration.

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <new>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "core/algorithms/linalg/eigen_solvers.h"
#include "stridewise/base.h"

namespace sw::linalg {
namespace {

template <typename Element>
using RowMajorMatrix = Eigen::Matrix<Element, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

using Complex128 = std::complex<double>;

template <typename Element>
Eigen::Map<RowMajorMatrix<Element>> MatrixAt(void* elements, Eigen::Index n) {
  return {static_cast<Element*>(elements), n, n};
}

template <typename Element>
Eigen::Map<const RowMajorMatrix<Element>> GivenMatrix(const Eigenproblem& problem) {
  return {static_cast<const Element*>(problem.matrix), problem.side, problem.side};
}

// A symmetric permutation that makes a matrix block upper triangular. Outside the middle block,
// from `first` up to `end`, the eigenvalues are then on the diagonal, and stay exact.
struct Isolation {
  std::vector<Eigen::Index> order;
  Eigen::Index first = 0;
  Eigen::Index end = 0;
};

template <typename Matrix>
Isolation IsolateEigenvalues(const Matrix& a) {
  const Eigen::Index n = a.rows();
  Eigen::ArrayXXi links = (a.array() != typename Matrix::Scalar(0)).template cast<int>();
  links.matrix().diagonal().setZero();
  Eigen::ArrayXi in_row = links.rowwise().sum();
  Eigen::ArrayXi in_column = links.colwise().sum();
  Isolation found{std::vector<Eigen::Index>(n), 0, n};
  std::iota(found.order.begin(), found.order.end(), 0);
  while (true) {
    const auto middle = std::span(found.order).subspan(found.first, found.end - found.first);
    const auto lone = std::ranges::find_if(
        middle, [&](Eigen::Index i) { return in_row[i] == 0 || in_column[i] == 0; });
    if (lone == middle.end()) return found;
    const Eigen::Index i = *lone;
    std::swap(*lone, found.order[in_column[i] == 0 ? found.first++ : --found.end]);
    in_row -= links.col(i);
    in_column -= links.row(i).transpose();
  }
}

// Parlett and Reinsch's balancing of the middle block, which Eigen leaves to its callers. Without
// it a companion matrix loses its small roots. It replaces A by D^-1 A D, where D has powers of
// two, and gives D.
template <typename Matrix>
Eigen::VectorXd Balance(Matrix& a, const Isolation& block) {
  constexpr int kMostSweeps = 100;
  Eigen::VectorXd scales = Eigen::VectorXd::Ones(a.rows());
  bool has_changed = true;
  for (int sweep = 0; sweep < kMostSweeps && has_changed; ++sweep) {
    has_changed = false;
    for (Eigen::Index i = block.first; i < block.end; ++i) {
      const double column = a.col(i).segment(block.first, block.end - block.first).norm();
      const double row = a.row(i).segment(block.first, block.end - block.first).norm();
      if (column == 0 || row == 0) continue;
      const double scale = std::ldexp(1.0, (std::ilogb(row) - std::ilogb(column)) / 2);
      if ((column * scale) + (row / scale) >= 0.95 * (column + row)) continue;
      a.col(i) *= scale;
      a.row(i) /= scale;
      scales[i] *= scale;
      has_changed = true;
    }
  }
  return scales;
}

struct Eigenpairs {
  Eigen::VectorXcd values;
  Eigen::MatrixXcd vectors;  // of any length, if they are wanted
};

std::optional<Eigenpairs> EigenpairsOf(const Eigen::MatrixXd& a, bool wants_vectors) {
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(a, wants_vectors);
  if (solver.info() != Eigen::Success) return std::nullopt;
  return {{solver.eigenvalues(), wants_vectors ? solver.eigenvectors() : Eigen::MatrixXcd()}};
}

// Back-substitution that rescales as it goes. Eigen's own overflows on repeated eigenvalues.
Eigen::MatrixXcd EigenvectorsOfTriangle(const Eigen::MatrixXcd& t) {
  constexpr double kLargest = 1e100;
  Eigen::MatrixXcd vectors = Eigen::MatrixXcd::Identity(t.rows(), t.rows());
  for (Eigen::Index k = 0; k < t.rows(); ++k) {
    auto x = vectors.col(k).head(k + 1);
    const double least_gap = std::max(DBL_EPSILON * std::abs(t(k, k)), 1 / kLargest);
    for (Eigen::Index i = k; i > 0; --i) {
      x.head(i) -= t.col(i).head(i) * x[i];
      const Complex128 gap = t(i - 1, i - 1) - t(k, k);
      x[i - 1] /= std::abs(gap) < least_gap ? least_gap : gap;
      if (const double size = std::abs(x[i - 1]); size > kLargest) x /= size;
    }
  }
  return vectors;
}

std::optional<Eigenpairs> EigenpairsOf(const Eigen::MatrixXcd& a, bool wants_vectors) {
  const Eigen::ComplexSchur<Eigen::MatrixXcd> schur(a, wants_vectors);
  if (schur.info() != Eigen::Success) return std::nullopt;
  Eigenpairs pairs{schur.matrixT().diagonal(), {}};
  if (wants_vectors) pairs.vectors = schur.matrixU() * EigenvectorsOfTriangle(schur.matrixT());
  return pairs;
}

template <typename Element>
EigenOutcome SolveGeneral(const Eigenproblem& problem) {
  const Eigen::Index n = problem.side;
  const auto given = GivenMatrix<Element>(problem);
  if (!given.allFinite()) return EigenOutcome::kNotFinite;
  const Isolation isolation = IsolateEigenvalues(given);
  Eigen::MatrixX<Element> a = given(isolation.order, isolation.order);
  // A power of two keeps the squares in range, and rounds nothing.
  const double unit = std::ldexp(1.0, std::clamp(std::ilogb(a.cwiseAbs().maxCoeff()), -1000, 1000));
  a *= 1 / unit;
  const Eigen::VectorXd scales = Balance(a, isolation);
  const std::optional<Eigenpairs> pairs = EigenpairsOf(a, problem.vectors != nullptr);
  if (!pairs) return EigenOutcome::kNotConverged;
  Eigen::Map<Eigen::VectorXcd>(static_cast<Complex128*>(problem.values), n) = pairs->values * unit;
  if (problem.vectors == nullptr) return EigenOutcome::kSolved;
  auto vectors = MatrixAt<Complex128>(problem.vectors, n);
  for (Eigen::Index i = 0; i < n; ++i) {
    vectors.row(isolation.order[i]) = scales[i] * pairs->vectors.row(i);
  }
  for (auto vector : vectors.colwise()) vector.stableNormalize();
  return EigenOutcome::kSolved;
}

template <typename Element>
EigenOutcome SolveSelfAdjoint(const Eigenproblem& problem) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixX<Element>> solver(
      GivenMatrix<Element>(problem),
      problem.vectors != nullptr ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  Eigen::Map<Eigen::VectorXd>(static_cast<double*>(problem.values), problem.side) =
      solver.eigenvalues();
  if (problem.vectors != nullptr)
    MatrixAt<Element>(problem.vectors, problem.side) = solver.eigenvectors();
  return solver.info() == Eigen::Success ? EigenOutcome::kSolved : EigenOutcome::kNotConverged;
}

// An exception's type may not be recognised in another library.
EigenOutcome SolveEigenproblem(const Eigenproblem& problem) {
  try {
    if (problem.is_hermitian) {
      return problem.is_complex ? SolveSelfAdjoint<Complex128>(problem)
                                : SolveSelfAdjoint<double>(problem);
    }
    return problem.is_complex ? SolveGeneral<Complex128>(problem) : SolveGeneral<double>(problem);
  } catch (const std::bad_alloc&) {
    return EigenOutcome::kOutOfMemory;
  }
}

}  // namespace

extern "C" SW_EXPORT const EigenSolvers sw_eigen_solvers = {STRIDEWISE_VERSION, SolveEigenproblem};

}  // namespace sw::linalg
