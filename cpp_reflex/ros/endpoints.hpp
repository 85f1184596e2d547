// Owners of rcl's publishers and subscriptions, on a node that someone else owns.
#pragma once

#include <rcl/error_handling.h>
#include <rcl/rcl.h>

#include <stdexcept>
#include <string>

namespace clc {

inline void require(rcl_ret_t result, const char* what) {
  if (result == RCL_RET_OK) return;
  const std::string message = std::string(what) + ": " + rcl_get_error_string().str;
  rcl_reset_error();
  throw std::runtime_error(message);
}

// For results that nothing can be done about.
inline void discard(rcl_ret_t result) {
  if (result != RCL_RET_OK) rcl_reset_error();
}

template <class Message>
struct MessageType {
  const rosidl_message_type_support_t* support;
  bool (*init)(Message*);
  void (*fini)(Message*);
};

#define CLC_MESSAGE_TYPE(package, name)                                              \
  ::clc::MessageType<package##__msg__##name> {                                       \
    ROSIDL_GET_MSG_TYPE_SUPPORT(package, msg, name), package##__msg__##name##__init, \
        package##__msg__##name##__fini                                               \
  }

inline rmw_qos_profile_t qos(std::size_t depth, bool reliable, bool transient_local = false) {
  rmw_qos_profile_t profile = rmw_qos_profile_default;
  profile.depth = depth;
  if (!reliable) profile.reliability = RMW_QOS_POLICY_RELIABILITY_BEST_EFFORT;
  if (transient_local) profile.durability = RMW_QOS_POLICY_DURABILITY_TRANSIENT_LOCAL;
  return profile;
}

// One message, reused for the life of an endpoint.
template <class Message>
class Buffer {
 public:
  explicit Buffer(const MessageType<Message>& type) : fini_(type.fini) {
    if (!type.init(&message)) throw std::bad_alloc();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { fini_(&message); }

  Message message{};

 private:
  void (*fini_)(Message*);
};

template <class Message>
class Subscription : public Buffer<Message> {
 public:
  Subscription(rcl_node_t* node, const MessageType<Message>& type, const char* topic,
               const rmw_qos_profile_t& profile)
      : Buffer<Message>(type), node_(node), depth_(profile.depth) {
    auto options = rcl_subscription_get_default_options();
    options.qos = profile;
    require(rcl_subscription_init(&handle, node, type.support, topic, &options), topic);
  }
  ~Subscription() { discard(rcl_subscription_fini(&handle, node_)); }

  // Calls `visit(message, info)` for what is queued. A flood cannot keep the caller here.
  template <class Visit>
  void drain(Visit visit) {
    rmw_message_info_t info = rmw_get_zero_initialized_message_info();
    for (std::size_t i = 0; i < depth_; ++i) {
      const rcl_ret_t result = rcl_take(&handle, &this->message, &info, nullptr);
      if (result != RCL_RET_OK) return discard(result);
      visit(this->message, info);
    }
  }

  rcl_subscription_t handle = rcl_get_zero_initialized_subscription();

 private:
  rcl_node_t* node_;
  std::size_t depth_;
};

// Publishes messages whose strings the caller owns, so that filling one in does not allocate.
template <class Message>
class Publisher {
 public:
  Publisher(rcl_node_t* node, const MessageType<Message>& type, const char* topic,
            const rmw_qos_profile_t& profile)
      : node_(node) {
    auto options = rcl_publisher_get_default_options();
    options.qos = profile;
    require(rcl_publisher_init(&handle_, node, type.support, topic, &options), topic);
  }
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;
  ~Publisher() { discard(rcl_publisher_fini(&handle_, node_)); }

  void publish(const Message& message) { discard(rcl_publish(&handle_, &message, nullptr)); }

 private:
  rcl_publisher_t handle_ = rcl_get_zero_initialized_publisher();
  rcl_node_t* node_;
};

class WaitSet {
 public:
  WaitSet(rcl_context_t* context, std::size_t subscriptions) {
    require(rcl_wait_set_init(&set_, subscriptions, 0, 0, 0, 0, 0, context,
                              rcl_get_default_allocator()),
            "wait set");
  }
  WaitSet(const WaitSet&) = delete;
  WaitSet& operator=(const WaitSet&) = delete;
  ~WaitSet() { discard(rcl_wait_set_fini(&set_)); }

  // `for_each(add)` calls `add` with the handle of each subscription to wait on.
  template <class ForEach>
  void wait(double seconds, ForEach for_each) {
    require(rcl_wait_set_clear(&set_), "wait set");
    for_each([&](const rcl_subscription_t& handle) {
      require(rcl_wait_set_add_subscription(&set_, &handle, nullptr), "wait set");
    });
    const rcl_ret_t result = rcl_wait(&set_, static_cast<std::int64_t>(seconds * 1e9));
    if (result != RCL_RET_TIMEOUT) require(result, "waiting for messages");
  }

  // Drains the subscription if the last wait found a message on it.
  template <class Message, class Visit>
  void drain(Subscription<Message>& subscription, Visit visit) const {
    for (std::size_t i = 0; i < set_.size_of_subscriptions; ++i) {
      if (set_.subscriptions[i] == &subscription.handle) return subscription.drain(visit);
    }
  }

 private:
  rcl_wait_set_t set_ = rcl_get_zero_initialized_wait_set();
};

}  // namespace clc
