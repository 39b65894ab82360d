#ifndef RUNCTL_SERVER_EXPORTERS_TENSORBOARD_CONFUSION_PICTURE_H_
#define RUNCTL_SERVER_EXPORTERS_TENSORBOARD_CONFUSION_PICTURE_H_

#include "absl/status/statusor.h"
#include "runctl/v1/checkpoint.pb.h"

namespace runctl::server {

// Targets down and predictions across, with names and counts, shaded by the share of the row.
absl::StatusOr<v1::Picture> DrawConfusion(const v1::Confusion& confusion);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_EXPORTERS_TENSORBOARD_CONFUSION_PICTURE_H_
