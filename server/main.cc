#include "CLI/CLI.hpp"
#include "common/flags.h"
#include "server/server.h"

namespace {

int Main(int argc, char** argv) {
  CLI::App app("The coordinator: tracks runs, steps and metrics.", "runctl-server");
  runctl::server::ServerOptions options;
  runctl::AddHomeFlag(app, options.home);
  app.add_option("--artifacts", options.artifacts,
                 "Where checkpoints and logs go; every daemon must see it at this path "
                 "(default: as last time, at first under home)")
      ->type_name("DIR");
  app.add_option("--listen", options.listen, "The gRPC address; port 0 picks a free one")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  runctl::AddMetricsFlag(app, options.metrics_listen);
  app.add_option("--config", options.config,
                 "Webhooks and exporters (default: server.yaml in home, if it exists)")
      ->type_name("FILE");
  runctl::AddDurationFlag(app, "--lease", options.lease,
                          "How long a daemon may be silent before its work moves (default: 15s)");
  CLI::Option* cert =
      app.add_option("--tls-cert", options.tls_cert, "The certificate chain, as PEM")
          ->type_name("FILE");
  CLI::Option* key =
      app.add_option("--tls-key", options.tls_key, "Its private key, as PEM")->type_name("FILE");
  cert->needs(key);
  key->needs(cert);
  app.add_flag("--plaintext", options.plaintext, "Allow an address beyond loopback without TLS")
      ->excludes(cert);
  if (const auto code = runctl::ParseFlags(app, argc, argv)) return *code;
  return runctl::ExitCode(app, runctl::server::Serve(options));
}

}  // namespace

int main(int argc, char** argv) { return runctl::GuardedMain(Main, argc, argv); }
