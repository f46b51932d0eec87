#include "abi/boundary.h"
#include "core/base/dtype.h"
#include "core/base/log.h"
#include "core/base/settings.h"

using namespace sw;
using namespace sw::abi;

namespace {

// Null unless it is a handle that may be used so.
const Object* ObjectFor(const void* handle, validation::Use use) {
  if (handle == nullptr || (MayValidate() && !validation::Admit(handle, use))) return nullptr;
  return FromHandle(handle)->is_genuine() ? FromHandle(handle) : nullptr;
}

}  // namespace

const char* sw_version() { return STRIDEWISE_VERSION; }

sw_status* sw_status_create(sw_code code, const char* message) {
  return code == SW_OK ? nullptr : MakeStatus(code, message == nullptr ? "" : message);
}

sw_code sw_status_code(const sw_status* status) {
  if (status == nullptr) return SW_OK;
  return IsReleased(status) ? SW_VALIDATION_FAILED : CodeOf(*status);
}

const char* sw_status_message(const sw_status* status) {
  if (status == nullptr) return "";
  return IsReleased(status) ? "this status has been released" : MessageOf(*status);
}

void sw_status_release(sw_status* status) { ReleaseStatus(status); }

void sw_retain(void* handle) {
  if (const Object* object = ObjectFor(handle, validation::Use::kRetain)) object->Retain();
}

void sw_release(void* handle) {
  if (const Object* object = ObjectFor(handle, validation::Use::kRelease)) object->Release();
}

sw_kind sw_kind_of(const void* handle) {
  const Object* object = ObjectFor(handle, validation::Use::kAskKind);
  return object != nullptr ? object->kind() : SW_KIND_NULL;
}

sw_status* sw_dtype_name(sw_dtype dtype, const char** out_name) {
  return Answer(out_name, [&] { return Name(CheckedDType(dtype)); });
}

sw_status* sw_dtype_parse(const char* name, sw_dtype* out_dtype) {
  return Answer(out_dtype,
                [&] { return static_cast<sw_dtype>(ParseDType(RequiredText(name, "name"))); });
}

sw_status* sw_configure(const char* name, const char* value) {
  return Guard([&] { Configure(RequiredText(name, "name"), value); });
}

sw_status* sw_setting_get(const char* name, const char** out_value) {
  return Answer(out_value, [&] { return GivenSetting(RequiredText(name, "name")); });
}

void sw_set_log_callback(sw_log_callback callback, void* user_data) {
  SetLogCallback(callback, user_data);
}
