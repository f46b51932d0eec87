// Makes random calls of the C interface, valid and invalid, and keeps what each handle should hold
// in plain host memory. A call that does anything else throws.
#pragma once

#include <deque>
#include <memory>
#include <variant>

#include "tests/system/stress/support.h"

namespace stridewise::test {

class Model {
 public:
  // Some buffers are on the other device.
  Model(sw_device* device, sw_device* other, int64_t seed);

  void Step();
  // Checks the contents of all that is left, releases it, and checks the deleters.
  void Finish();
  const char* last_action() const { return last_action_; }

 private:
  using Bytes = std::vector<uint8_t>;
  using Dims = std::vector<int64_t>;
  using Values = std::vector<uint32_t>;

  struct Memory {
    sw_device* device;
    Bytes bytes;
    bool read_only = false;

    bool Has(uint64_t offset, uint64_t length) const {
      return offset <= bytes.size() && length <= bytes.size() - offset;
    }
  };
  struct KnownBuffer {
    Buffer handle;
    std::shared_ptr<Memory> memory;
  };
  // A matrix of uint8 or uint32.
  struct KnownView {
    View handle;
    std::shared_ptr<Memory> memory;
    int64_t item_size;
    Dims shape;
    Dims strides;
    int64_t offset;
    bool read_only;

    sw_dtype dtype() const { return item_size == 1 ? SW_UINT8 : SW_UINT32; }
    // Of each element, in bytes and in row-major order.
    Dims Places() const;
    Values Get() const;
    bool Interleaves() const;
  };
  struct KnownList;
  using Slot =
      std::variant<std::monostate, int64_t, std::string, KnownView, std::shared_ptr<KnownList>>;
  struct KnownList {
    sw_list* borrowed;
    std::vector<Slot> slots;

    bool Reaches(const KnownList& other) const;
  };
  struct OwnedList {
    List handle;
    std::shared_ptr<KnownList> list;
  };
  struct KnownSemaphore {
    Semaphore handle;
    uint64_t value;
  };
  struct Lent {
    Bytes bytes;
    int deletions = 0;
  };
  struct Range {
    uint64_t offset;
    uint64_t length;
  };

  static void Require(bool condition, const char* what);
  // The call must fail with one of the codes whose condition holds, or succeed if none does.
  static bool Succeeds(sw_status* status,
                       std::initializer_list<std::pair<bool, sw_code>> refusals = {});
  static void Verify(const KnownBuffer& buffer);
  static void Verify(const KnownView& view);

  Bytes RandomBytes(uint64_t size);
  Range RandomRange(const Memory& memory);
  // Perhaps null. All are on the first device.
  sw_queue* RandomQueue();
  bool IsForeign(const sw_queue* queue, const Memory& memory) const;
  // Its handle is null if it was rightly refused.
  KnownView RandomView(const Dims& shape, int64_t item_size);
  // Takes in a new array, whose layout is the library's choice.
  void Adopt(const View& result, const KnownView& like, const Values& values);

  void NewBuffer();
  void ReadOrWrite();
  void Fill();
  void Copy();
  void Map();
  void NewView();
  void DeriveView();
  void Compute();
  void Exchange();
  void ChangeList();
  void ReadList();
  void Order();
  void MisuseHandle();
  void Release();

  sw_device* const device_;
  sw_device* const other_;
  Random random_;
  const char* last_action_ = "";
  std::deque<Lent> lent_;  // before the handles, whose deleters write to it
  std::vector<KnownBuffer> buffers_;
  std::vector<KnownView> views_;
  std::vector<OwnedList> lists_;
  std::vector<Queue> queues_;
  std::vector<KnownSemaphore> semaphores_;
};

}  // namespace stridewise::test
