#include "vulkan/validation.h"

#include <array>
#include <cstring>

#include "common/findings.h"
#include "vulkan/features.h"

namespace sw::vulkan {
namespace {

constexpr const char* kLayer = "VK_LAYER_KHRONOS_validation";

// Answering VK_TRUE makes the layer keep the call from the driver, where it might crash. The
// application's own calls go on as they would without us.
VkBool32 VKAPI_CALL Listen(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                           VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                           const VkDebugUtilsMessengerCallbackDataEXT* data, void* /*unused*/) {
  // A layer that is older than the driver says that of the newer features.
  if (severity != VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT ||
      std::strstr(data->pMessage, "unknown VkStructureType") != nullptr) {
    plugin::host->log(SW_LOG_WARNING, data->pMessage);
    return VK_FALSE;
  }
  // Not every message names its rule.
  const char* rule = data->pMessageIdName;
  if (rule != nullptr && std::strstr(data->pMessage, rule) == nullptr) {
    try {
      return plugin::Findings::Report((rule + (": " + std::string(data->pMessage))).c_str());
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the message alone must do
    }
  }
  return plugin::Findings::Report(data->pMessage);
}

constexpr VkDebugUtilsMessengerCreateInfoEXT kMessenger{
    .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
    .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
    .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
    .pfnUserCallback = Listen};

// Adds the extension that switches synchronisation checks on, and returns its struct, which leads
// to the messenger's.
const void* Configure([[maybe_unused]] const Extensions& offered,
                      std::vector<const char*>& extensions) {
#ifdef VK_EXT_layer_settings
  if (offered.Has(VK_EXT_LAYER_SETTINGS_EXTENSION_NAME)) {
    static constexpr VkBool32 kOn = VK_TRUE;
    static constexpr VkBool32 kOff = VK_FALSE;
    // With a limit, a bug would pass once it has been met ten times.
    static constexpr auto kSettings = std::to_array<VkLayerSettingEXT>(
        {{kLayer, "validate_sync", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &kOn},
         {kLayer, "enable_message_limit", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &kOff}});
    static constexpr VkLayerSettingsCreateInfoEXT kInfo{
        .sType = VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
        .pNext = &kMessenger,
        .settingCount = kSettings.size(),
        .pSettings = kSettings.data()};
    extensions.push_back(VK_EXT_LAYER_SETTINGS_EXTENSION_NAME);
    return &kInfo;
  }
#endif
  static constexpr auto kChecks = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  static constexpr VkValidationFeaturesEXT kInfo{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                                 .pNext = &kMessenger,
                                                 .enabledValidationFeatureCount = 1,
                                                 .pEnabledValidationFeatures = &kChecks};
  extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
  return &kInfo;
}

}  // namespace

VkInstance CreateValidatedInstance(PFN_vkGetInstanceProcAddr find, VkInstanceCreateInfo info) {
  std::vector<const char*> extensions(info.ppEnabledExtensionNames,
                                      info.ppEnabledExtensionNames + info.enabledExtensionCount);
  extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  info.pNext = Configure(Extensions(find, kLayer), extensions);
  info.enabledLayerCount = 1;
  info.ppEnabledLayerNames = &kLayer;
  info.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
  info.ppEnabledExtensionNames = extensions.data();

  VkInstance instance = VK_NULL_HANDLE;
  const VkResult result =
      SW_VULKAN_FIND(find, VK_NULL_HANDLE, vkCreateInstance)(&info, nullptr, &instance);
  if (result == VK_ERROR_LAYER_NOT_PRESENT) return VK_NULL_HANDLE;
  Check(result, "vkCreateInstance");
  // The one in the chain served only that call. This one lasts as the instance does.
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  Check(SW_VULKAN_FIND(find, instance, vkCreateDebugUtilsMessengerEXT)(instance, &kMessenger,
                                                                       nullptr, &messenger),
        "vkCreateDebugUtilsMessengerEXT");
  return instance;
}

}  // namespace sw::vulkan
