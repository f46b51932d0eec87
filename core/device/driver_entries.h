// A device's way into its driver: the entries of sw_driver_table, each called as a DriverCall so
// that none is running while the process exits.
#pragma once

#include <cstddef>
#include <type_traits>

#include "core/device/exit.h"
#include "stridewise/plugin.h"

namespace sw {

struct DriverEntries {
  template <auto kMember>
  struct Entry {
    bool operator==(std::nullptr_t) const { return driver.table.*kMember == nullptr; }

    // What is released once the thread has been shut out is left to the end of the process.
    template <typename... Arguments>
    auto operator()(Arguments... arguments) const {
      const auto function = driver.table.*kMember;
      if (!driver.holds_up_exit) return function(arguments...);
      const DriverCall call;
      if (!call.is_refused()) return function(arguments...);
      if constexpr (!std::is_void_v<decltype(function(arguments...))>) return DriverCall::Refusal();
    }

    const DriverEntries& driver;
  };

  DriverEntries(const sw_driver_table& table, bool holds_up_exit)
      : table(table), holds_up_exit(holds_up_exit) {}
  DriverEntries(const DriverEntries&) = delete;
  DriverEntries& operator=(const DriverEntries&) = delete;

  const sw_driver_table& table;
  // Not for a synchronous driver, whose calls may compute for any time.
  const bool holds_up_exit;

  const char* const name = table.name;
  void* const self = table.self;
  const Entry<&sw_driver_table::device_create> device_create{*this};
  const Entry<&sw_driver_table::memory_allocate> memory_allocate{*this};
  const Entry<&sw_driver_table::memory_free> memory_free{*this};
  const Entry<&sw_driver_table::executable_create> executable_create{*this};
  const Entry<&sw_driver_table::executable_destroy> executable_destroy{*this};
  const Entry<&sw_driver_table::queue_create> queue_create{*this};
  const Entry<&sw_driver_table::queue_destroy> queue_destroy{*this};
  const Entry<&sw_driver_table::queue_submit> queue_submit{*this};
  const Entry<&sw_driver_table::queue_wait> queue_wait{*this};
  const Entry<&sw_driver_table::memory_import_host> memory_import_host{*this};
  const Entry<&sw_driver_table::executable_save> executable_save{*this};
  const Entry<&sw_driver_table::executable_describe> executable_describe{*this};
  const Entry<&sw_driver_table::queue_times> queue_times{*this};
  const Entry<&sw_driver_table::device_destroy> device_destroy{*this};
  const Entry<&sw_driver_table::native_handle> native_handle{*this};
  const Entry<&sw_driver_table::memory_import_native> memory_import_native{*this};
  const Entry<&sw_driver_table::memory_export> memory_export{*this};
  const Entry<&sw_driver_table::recording_create> recording_create{*this};
  const Entry<&sw_driver_table::recording_destroy> recording_destroy{*this};
  const Entry<&sw_driver_table::memory_import_address> memory_import_address{*this};
  const Entry<&sw_driver_table::memory_address> memory_address{*this};
  const Entry<&sw_driver_table::device_order_stream> device_order_stream{*this};
  const Entry<&sw_driver_table::device_wait_streams> device_wait_streams{*this};
  const Entry<&sw_driver_table::memory_import_exported> memory_import_exported{*this};
  const Entry<&sw_driver_table::offload_create> offload_create{*this};
};

}  // namespace sw
