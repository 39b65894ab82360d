#ifndef RUNCTL_SERVER_EXPORTERS_WEBHOOKS_FORMAT_H_
#define RUNCTL_SERVER_EXPORTERS_WEBHOOKS_FORMAT_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "runctl/v1/config.pb.h"

namespace runctl::server {

// Discord refuses any JSON but its own, except at the addresses that end in "/slack".
inline v1::Webhook::Format DefaultFormat(std::string_view url) {
  const std::vector<std::string_view> parts = absl::StrSplit(url.substr(0, url.find('?')), '/');
  const std::string host = parts.size() > 2 ? absl::StrCat(".", parts[2]) : "";
  const bool discord = host.ends_with(".discord.com") || host.ends_with(".discordapp.com");
  return discord && parts.back() != "slack" ? v1::Webhook::FORMAT_DISCORD
                                            : v1::Webhook::FORMAT_JSON;
}

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_EXPORTERS_WEBHOOKS_FORMAT_H_
