# Everything but the network, so that a simulation can drive it.
add_library(runctl_coordinator STATIC
  coordinator/artifacts.cc
  coordinator/attach.cc
  coordinator/audit.cc
  coordinator/backup.cc
  coordinator/bundles.cc
  coordinator/changes.cc
  coordinator/checkup.cc
  coordinator/confusions.cc
  coordinator/coordinator.cc
  coordinator/disk.cc
  coordinator/exits.cc
  coordinator/explain.cc
  coordinator/fleet.cc
  coordinator/hidden.cc
  coordinator/janitor.cc
  coordinator/jobs.cc
  coordinator/leases.cc
  coordinator/liveness.cc
  coordinator/logs.cc
  coordinator/meetings.cc
  coordinator/notices.cc
  coordinator/queries.cc
  coordinator/reports.cc
  coordinator/reserve.cc
  coordinator/restore.cc
  coordinator/resume.cc
  coordinator/resume_check.cc
  coordinator/run_change.cc
  coordinator/run_view.cc
  coordinator/scheduler.cc
  coordinator/scores.cc
  coordinator/script_reports.cc
  coordinator/settle.cc
  coordinator/sharing.cc
  coordinator/submissions.cc
  coordinator/sweeps.cc
  coordinator/tasks.cc
  coordinator/thinning.cc
  coordinator/training.cc
  coordinator/transfers.cc
  coordinator/user_actions.cc
  coordinator/verification.cc
  coordinator/watches.cc
  policy/explanation.cc
  policy/lifecycle.cc
  policy/placement.cc
  policy/pruning.cc
  policy/retention.cc
  policy/scheduling.cc
  policy/verdicts.cc
  policy/waiting.cc
  store/attempts.cc
  store/checkpoints.cc
  store/chunks.cc
  store/confusions.cc
  store/db.cc
  store/demands.cc
  store/evaluations.cc
  store/events.cc
  store/exports.cc
  store/instance.cc
  store/members.cc
  store/migrations.cc
  store/notices.cc
  store/point_codec.cc
  store/ranks.cc
  store/runs.cc
  store/series.cc
  store/store.cc
  store/submissions.cc
  store/tails.cc)
target_compile_definitions(runctl_coordinator PRIVATE RUNCTL_VERSION="${PROJECT_VERSION}")
target_link_libraries(runctl_coordinator
  PUBLIC runctl_common absl::clock_interface
  PRIVATE SQLite3::SQLite3)

runctl_embed(font.h kFont ${RUNCTL_FONT})
add_library(runctl_exporters STATIC
  exporters/prometheus/activity.cc
  exporters/prometheus/state.cc
  exporters/tensorboard/board.cc
  exporters/tensorboard/canvas.cc
  exporters/tensorboard/confusion_picture.cc
  exporters/tensorboard/event_file.cc
  exporters/tensorboard/exporter.cc
  exporters/tensorboard/summaries.cc
  exporters/webhooks/courier.cc
  exporters/webhooks/payload.cc
  exporters/webhooks/post.cc)
target_link_libraries(runctl_exporters
  PUBLIC runctl_coordinator runctl_daemon
  PRIVATE CURL::libcurl Freetype::Freetype ${UTF8PROC_LIBRARY})

add_executable(runctl-server
  background.cc
  config.cc
  host_claim.cc
  main.cc
  rpc/access.cc
  rpc/evaluator_service.cc
  rpc/listener.cc
  rpc/train_call.cc
  rpc/train_streams.cc
  rpc/trainer_service.cc
  rpc/user_service.cc
  server.cc)
target_link_libraries(runctl-server PRIVATE runctl_exporters gRPC::grpc++_reflection OpenSSL::Crypto)
