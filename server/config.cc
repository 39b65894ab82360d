#include "server/config.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/http.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/unicode.h"
#include "common/net/address.h"
#include "common/program/settings.h"
#include "common/spec/checker.h"
#include "common/spec/yaml/reader.h"
#include "server/exporters/webhooks/format.h"
#include "server/exporters/webhooks/post.h"
#include "server/exporters/webhooks/sender.h"

namespace runctl::server {
namespace {

constexpr int kMaxWebhooks = 20;

absl::Status CompleteWebhook(v1::Webhook& webhook) {
  if (webhook.events().empty()) {
    for (const auto event :
         {v1::Webhook::EVENT_SUCCEEDED, v1::Webhook::EVENT_FAILED, v1::Webhook::EVENT_CANCELLED})
      webhook.add_events(event);
  }
  if (!webhook.has_format()) webhook.set_format(DefaultFormat(webhook.url()));
  if (HostOfUrl(webhook.url()).empty())
    return absl::InvalidArgumentError(
        "url must be an address that starts with http:// or https://");
  for (const auto& [name, value] : webhook.headers()) {
    const bool is_word = !name.empty() && std::ranges::all_of(name, [](char c) {
      return absl::ascii_isalnum(c) || c == '-' || c == '_';
    });
    if (!is_word || PrintableLine(value) != value) {
      return absl::InvalidArgumentError(
          absl::StrCat("the header ", Quote(name),
                       " needs a name of letters, digits and dashes, and a value of one line"));
    }
  }
  return absl::OkStatus();
}

bool IsKubernetesName(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-' || c == '.';
  });
}

void CheckSlurmOption(SpecChecker& check, std::string_view key, std::string_view option) {
  const std::string_view name = option.substr(0, option.find('='));
  // Anything else would be taken for the script.
  check.Require(
      name.starts_with("--") && !absl::StrContains(option, " --") && !absl::StrContains(name, ' '),
      key, absl::StrCat(Quote(option), " is not one long option, such as --partition=gpu"));
  const std::set<std::string_view> own = {"--export", "--job-name",        "--nodes",
                                          "--ntasks", "--ntasks-per-node", "--requeue"};
  check.Require(!own.contains(name), key, absl::StrCat(name, " is for the server to set"));
}

void CompleteEngine(SpecChecker& check, const std::string& folder, v1::Launcher& launcher) {
  const auto resolve = [&](std::string& path) { path = AbsolutePath(path, folder); };
  if (launcher.has_slurm()) {
    v1::Launcher::Slurm& slurm = *launcher.mutable_slurm();
    if (!slurm.has_margin()) slurm.set_margin("2m");
    check.IsDuration("slurm.margin", slurm.margin());
    if (slurm.has_ca_file()) resolve(*slurm.mutable_ca_file());
    for (const std::string& option : slurm.options())
      CheckSlurmOption(check, "slurm.options", option);
    for (const std::string& option : slurm.gpu_options())
      CheckSlurmOption(check, "slurm.gpu_options", option);
  } else if (launcher.has_kubernetes()) {
    v1::Launcher::Kubernetes& kubernetes = *launcher.mutable_kubernetes();
    if (!kubernetes.has_pod_template()) kubernetes.set_pod_template("runctl-job");
    constexpr char kNoName[] = "is not a name that Kubernetes allows";
    check.Require(IsKubernetesName(kubernetes.pod_template()), "kubernetes.pod_template", kNoName);
    check.Require(!kubernetes.has_namespace_() || IsKubernetesName(kubernetes.namespace_()),
                  "kubernetes.namespace", kNoName);
    check.Require(!kubernetes.has_api() || !HostOfUrl(kubernetes.api()).empty(), "kubernetes.api",
                  "must be an address that starts with https:// or http://");
    if (kubernetes.has_token_file()) resolve(*kubernetes.mutable_token_file());
    if (kubernetes.has_ca_file()) resolve(*kubernetes.mutable_ca_file());
  }
}

std::optional<SpecProblem> CompleteLauncher(const std::string& folder, v1::Launcher& launcher) {
  if (!launcher.has_max_worker_jobs()) launcher.set_max_worker_jobs(8);
  if (!launcher.has_max_evaluator_jobs()) launcher.set_max_evaluator_jobs(2);
  if (!launcher.has_idle()) launcher.set_idle("2m");
  if (!launcher.has_replicas_per_node()) launcher.set_replicas_per_node(1);
  SpecChecker check;
  check.Require(launcher.has_slurm() != launcher.has_kubernetes(), "slurm",
                "or else launcher.kubernetes must be set, if only to {}, but not both");
  check.Between("max_worker_jobs", launcher.max_worker_jobs(), 0, 1000);
  check.Between("max_evaluator_jobs", launcher.max_evaluator_jobs(), 0, 1000);
  check.Between("replicas_per_node", launcher.replicas_per_node(), 1, 1024);
  check.IsDuration("idle", launcher.idle());
  check.AreLabels("labels", launcher.labels());
  const absl::Status address = Address::Parse(launcher.server()).status();
  check.Require(!launcher.has_server() || address.ok(), "server", address.message());
  CompleteEngine(check, folder, launcher);
  return check.problem();
}

}  // namespace

absl::StatusOr<v1::ServerConfig> LoadServerConfig(const std::string& path) {
  const auto refuse = [&](const auto&... parts) {
    return absl::InvalidArgumentError(absl::StrCat(path, ": ", parts...));
  };
  v1::ServerConfig config;
  if (path.empty()) return config;
  ASSIGN_OR_RETURN(const std::string text, ReadConfig(path));
  RETURN_IF_ERROR(MergeYamlKey(text, path, "webhooks", config));
  RETURN_IF_ERROR(MergeYamlKey(text, path, "launcher", config));
  if (config.has_launcher()) {
    if (const auto problem =
            CompleteLauncher(ParentPath(AbsolutePath(path)), *config.mutable_launcher()))
      return refuse("launcher.", problem->key, ": ", problem->message);
  }
  if (config.webhooks_size() > kMaxWebhooks)
    return refuse("there are more than ", kMaxWebhooks, " webhooks");
  std::set<std::string> seen;
  for (v1::Webhook& webhook : *config.mutable_webhooks()) {
    const size_t number = seen.size() + 1;
    if (const absl::Status sound = CompleteWebhook(webhook); !sound.ok())
      return refuse("webhook ", number, ": ", sound.message());
    if (!seen.insert(WebhookKey(webhook)).second)
      return refuse("webhook ", number, " has the url and the events of an earlier one");
  }
  return config;
}

}  // namespace runctl::server
