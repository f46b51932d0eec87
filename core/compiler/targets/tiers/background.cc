#include "core/compiler/targets/tiers/background.h"

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>

#include "core/base/platform.h"

namespace sw::tiers {
namespace {

class Background {
 public:
  Background() {
    OnFork({[this] { PauseForFork(); }, [this] { ResumeInParent(); }, [this] { ResetInChild(); }});
  }

  void Add(Job job, bool is_urgent) {
    const std::scoped_lock lock(mutex_);
    if (!has_thread_) StartThread("stridewise-jit", [this] { Serve(); });
    has_thread_ = true;
    jobs_.insert(is_urgent ? jobs_.begin() : jobs_.end(), std::move(job));
  }

  bool Await(const std::function<bool()>& condition, std::chrono::milliseconds limit) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, limit, condition);
  }

 private:
  void Serve() {
    while (true) {
      std::list<Job> taken;
      if (!Take(taken)) return;
      taken.front().work();
      {
        const std::scoped_lock lock(mutex_);
        is_working_ = false;
      }
      changed_.notify_all();
      try {
        taken.front().report();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): only a report is lost
      }
    }
  }

  bool Take(std::list<Job>& taken) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return waiting_forks_ == 0; });
    has_thread_ = is_working_ = !jobs_.empty();
    if (is_working_) taken.splice(taken.end(), jobs_, jobs_.begin());
    return is_working_;
  }

  void PauseForFork() {
    std::unique_lock lock(mutex_);
    ++waiting_forks_;
    changed_.wait(lock, [&] { return !is_working_; });
    lock.release();
  }

  void ResumeInParent() {
    --waiting_forks_;
    mutex_.unlock();
    changed_.notify_all();
  }

  // The threads that were waiting do not exist here.
  void ResetInChild() {
    std::construct_at(&changed_);
    waiting_forks_ = 0;
    has_thread_ = false;
    jobs_.clear();
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Job> jobs_;
  bool has_thread_ = false;
  bool is_working_ = false;
  int waiting_forks_ = 0;
};

Background& background = *new Background();  // never destroyed

}  // namespace

void RunInBackground(Job job, bool is_urgent) { background.Add(std::move(job), is_urgent); }

bool AwaitBackground(const std::function<bool()>& condition, std::chrono::milliseconds limit) {
  return background.Await(condition, limit);
}

}  // namespace sw::tiers
