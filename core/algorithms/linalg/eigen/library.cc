// stridewise-eigen: eigenproblems, by Eigen's shifted QR iteration.

#include <Eigen/Eigenvalues>
#include <cmath>
#include <new>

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

// Parlett and Reinsch's balancing, which Eigen leaves to its callers. Without it a companion matrix
// loses its small roots. It replaces A by D^-1 A D, where D has powers of two, and gives D.
template <typename Matrix>
Eigen::VectorXd Balance(Matrix& a) {
  constexpr int kMostSweeps = 100;
  Eigen::VectorXd scales = Eigen::VectorXd::Ones(a.rows());
  bool has_changed = true;
  for (int sweep = 0; sweep < kMostSweeps && has_changed; ++sweep) {
    has_changed = false;
    for (Eigen::Index i = 0; i < a.rows(); ++i) {
      const double column = a.col(i).norm();
      const double row = a.row(i).norm();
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

template <typename Solver>
EigenOutcome SolveWith(const Eigenproblem& problem) {
  const Eigen::Index n = problem.side;
  typename Solver::MatrixType a = GivenMatrix<typename Solver::Scalar>(problem);
  if (!a.allFinite()) return EigenOutcome::kNotFinite;
  // A power of two keeps the squares in range, and rounds nothing.
  const double unit = std::ldexp(1.0, std::clamp(std::ilogb(a.cwiseAbs().maxCoeff()), -1000, 1000));
  a *= 1 / unit;
  const Eigen::VectorXd scales = Balance(a);
  const Solver solver(a, problem.vectors != nullptr);
  if (solver.info() != Eigen::Success) return EigenOutcome::kNotConverged;
  Eigen::Map<Eigen::VectorXcd>(static_cast<Complex128*>(problem.values), n) =
      solver.eigenvalues() * unit;
  if (problem.vectors == nullptr) return EigenOutcome::kSolved;
  auto vectors = MatrixAt<Complex128>(problem.vectors, n);
  vectors = scales.asDiagonal() * solver.eigenvectors();
  vectors.colwise().normalize();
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
    return problem.is_complex ? SolveWith<Eigen::ComplexEigenSolver<Eigen::MatrixXcd>>(problem)
                              : SolveWith<Eigen::EigenSolver<Eigen::MatrixXd>>(problem);
  } catch (const std::bad_alloc&) {
    return EigenOutcome::kOutOfMemory;
  }
}

}  // namespace

extern "C" SW_EXPORT const EigenSolvers sw_eigen_solvers = {STRIDEWISE_VERSION, SolveEigenproblem};

}  // namespace sw::linalg
