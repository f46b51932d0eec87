// The course of a run, and the calls on lists, queues and semaphores.

#include "tests/system/stress/model.h"

#include <array>

namespace stridewise::test {

Model::Model(sw_device* device, sw_device* other, int64_t seed)
    : device_(device), other_(other), random_(seed) {}

void Model::Step() {
  static constexpr auto kActions = std::to_array<std::pair<const char*, void (Model::*)()>>({
      {"NewBuffer", &Model::NewBuffer},
      {"ReadOrWrite", &Model::ReadOrWrite},
      {"Fill", &Model::Fill},
      {"Copy", &Model::Copy},
      {"Map", &Model::Map},
      {"NewView", &Model::NewView},
      {"DeriveView", &Model::DeriveView},
      {"Compute", &Model::Compute},
      {"Compute", &Model::Compute},
      {"Exchange", &Model::Exchange},
      {"ChangeList", &Model::ChangeList},
      {"ChangeList", &Model::ChangeList},
      {"ReadList", &Model::ReadList},
      {"Order", &Model::Order},
      {"MisuseHandle", &Model::MisuseHandle},
  });
  last_action_ = "Release";
  Release();
  last_action_ = "making one of each";
  while (buffers_.empty()) NewBuffer();
  while (views_.empty()) NewView();
  if (queues_.empty() || random_.OneIn(20)) queues_.push_back(NewQueue(device_));
  if (semaphores_.empty() || random_.OneIn(20)) semaphores_.push_back({NewSemaphore(), 0});
  if (lists_.empty() || random_.OneIn(10)) {
    const List list = MakeList();
    lists_.push_back({list, std::make_shared<KnownList>(KnownList{list})});
  }
  const auto& [name, action] = random_.Among(kActions);
  last_action_ = name;
  (this->*action)();
}

void Model::Finish() {
  last_action_ = "Finish";
  for (const KnownBuffer& buffer : buffers_) Verify(buffer);
  for (const KnownView& view : views_) Verify(view);
  buffers_.clear();
  views_.clear();
  lists_.clear();
  queues_.clear();
  for (sw_device* device : {device_, other_}) Check(sw_device_synchronize(device, SW_WAIT_FOREVER));
  for (const Lent& lent : lent_) Require(lent.deletions == 1, "a deleter runs once");
}

void Model::Require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(std::string("expected that ") + what);
}

bool Model::Succeeds(sw_status* status, std::initializer_list<std::pair<bool, sw_code>> refusals) {
  for (const auto& [applies, code] : refusals) {
    Require(!applies || status != nullptr, "the call is refused");
    if (!applies || code != sw_status_code(status)) continue;
    Require(*sw_status_message(status) != '\0', "a failure has a message");
    sw_status_release(status);
    return false;
  }
  Check(status);
  return true;
}

sw_queue* Model::RandomQueue() { return random_.OneIn(2) ? nullptr : random_.Among(queues_).get(); }

bool Model::IsForeign(const sw_queue* queue, const Memory& memory) const {
  return queue != nullptr && memory.device != device_;
}

// The more there are of a kind, the likelier one goes.
void Model::Release() {
  const auto thin_out = [&](auto& items) {
    const int64_t index = random_.Between(0, 60);
    if (index < std::ssize(items)) items.erase(items.begin() + index);
  };
  thin_out(buffers_);
  thin_out(views_);
  thin_out(lists_);
  thin_out(queues_);
  thin_out(semaphores_);
}

bool Model::KnownList::Reaches(const KnownList& other) const {
  for (const Slot& slot : slots) {
    const auto* child = std::get_if<std::shared_ptr<KnownList>>(&slot);
    if (child != nullptr && (*child)->Reaches(other)) return true;
  }
  return this == &other;
}

void Model::ChangeList() {
  const auto& [handle, list] = random_.Among(lists_);
  const int64_t size = std::ssize(list->slots);
  const int64_t index = random_.OneIn(2) ? SW_APPEND : random_.Between(-1, size);
  if (random_.OneIn(8)) {
    const int64_t new_size = random_.Between(-1, 5);
    if (Succeeds(sw_list_resize(handle, new_size), {{new_size < 0, SW_INVALID_ARGUMENT}})) {
      list->slots.resize(new_size);
    }
    return;
  }
  Slot slot;
  sw_status* status = nullptr;
  bool is_cycle = false;
  if (random_.OneIn(2)) {
    const OwnedList& child = random_.Among(lists_);
    slot = child.list;
    is_cycle = child.list->Reaches(*list);
    status = sw_list_set_object(handle, index, child.handle);
  } else if (random_.OneIn(2)) {
    status = sw_list_set_object(handle, index, slot.emplace<3>(random_.Among(views_)).handle);
    std::get<KnownView>(slot).handle = {};  // The list alone must keep it alive.
  } else if (random_.OneIn(2)) {
    status = sw_list_set_int64(handle, index, slot.emplace<1>(random_.Between(-99, 99)));
  } else {
    status =
        sw_list_set_string(handle, index, slot.emplace<2>(random_.Between(0, 40), 'x').c_str());
  }
  const bool is_outside = index == -1 || index == size;
  if (!Succeeds(status, {{is_outside, SW_OUT_OF_RANGE}, {is_cycle, SW_INVALID_ARGUMENT}})) return;
  (index == SW_APPEND ? list->slots.emplace_back() : list->slots[index]) = std::move(slot);
}

// Tries every getter on one slot.
void Model::ReadList() {
  const OwnedList owned = random_.Among(lists_);
  int64_t size = 0;
  Check(sw_list_size(owned.handle, &size));
  Require(size == std::ssize(owned.list->slots), "a list has its size");
  const int64_t index = random_.Between(0, size);
  const Slot slot = index < size ? owned.list->slots[index] : Slot();
  const auto gives = [&](sw_status* status, size_t alternative) {
    return Succeeds(status, {{index == size, SW_OUT_OF_RANGE},
                             {index < size && slot.index() != alternative, SW_WRONG_TYPE}});
  };
  int64_t number = 0;
  const char* text = nullptr;
  View view;
  List list;
  if (gives(sw_list_get_int64(owned.handle, index, &number), 1)) {
    Require(number == std::get<int64_t>(slot), "a slot keeps its number");
  }
  if (gives(sw_list_get_string(owned.handle, index, &text), 2)) {
    Require(text == std::get<std::string>(slot), "a slot keeps its string");
  }
  if (gives(sw_list_get_object(owned.handle, index, SW_KIND_VIEW, view.out()), 3)) {
    views_.emplace_back(std::get<KnownView>(slot)).handle = view;
    Verify(views_.back());
  }
  if (gives(sw_list_get_object(owned.handle, index, SW_KIND_LIST, list.out()), 4)) {
    Require(list == std::get<4>(slot)->borrowed, "a slot keeps its list");
    lists_.push_back({list, std::get<4>(slot)});
  }
}

void Model::Order() {
  auto& [semaphore, value] = random_.Among(semaphores_);
  sw_queue* queue = random_.Among(queues_);
  const uint64_t next = value + random_.Between(0, 2);
  Succeeds(sw_semaphore_wait(semaphore, next, 0), {{next > value, SW_TIMEOUT}});
  // A wait that comes before its signal, which another queue or the host then gives.
  Check(sw_queue_wait(queue, semaphore, next));
  sw_queue* signaller = RandomQueue();
  sw_status* status = signaller == nullptr || signaller == queue
                          ? sw_semaphore_signal(semaphore, next)
                          : sw_queue_signal(signaller, semaphore, next);
  if (!Succeeds(status, {{next == value, SW_INVALID_ARGUMENT}})) return;
  Check(sw_semaphore_wait(semaphore, next, SW_WAIT_FOREVER));
  Check(sw_semaphore_query(semaphore, &value));
  Require(value == next, "a semaphore has the value that was signalled");
  if (random_.OneIn(4)) Check(sw_queue_synchronize(queue, SW_WAIT_FOREVER));
  if (random_.OneIn(8)) Check(sw_device_trim(device_));
}

void Model::MisuseHandle() {
  const std::array<void*, 7> handles = {
      nullptr,          device_,    buffers_[0].handle,   views_[0].handle,
      lists_[0].handle, queues_[0], semaphores_[0].handle};
  void* handle = random_.Among(handles);
  const auto takes = [&](sw_kind kind, sw_status* status) {
    return Succeeds(status, {{handle == nullptr, SW_INVALID_ARGUMENT},
                             {handle != nullptr && sw_kind_of(handle) != kind, SW_WRONG_TYPE}});
  };
  int64_t size = 0;
  uint64_t value = 0;
  sw_view* out = views_[0].handle;
  takes(SW_KIND_LIST, sw_list_size(static_cast<sw_list*>(handle), &size));
  takes(SW_KIND_SEMAPHORE, sw_semaphore_query(static_cast<sw_semaphore*>(handle), &value));
  takes(SW_KIND_QUEUE, sw_queue_synchronize(static_cast<sw_queue*>(handle), SW_WAIT_FOREVER));
  takes(SW_KIND_BUFFER, sw_buffer_read(static_cast<sw_buffer*>(handle), 0, nullptr, 0));
  takes(SW_KIND_DEVICE, sw_device_query(static_cast<sw_device*>(handle), "int8", &size));
  if (takes(SW_KIND_VIEW, sw_view_transpose(static_cast<sw_view*>(handle), 2, nullptr, &out))) {
    sw_release(std::exchange(out, nullptr));
  }
  Require(out == nullptr, "a failure clears its output");
}

}  // namespace stridewise::test
