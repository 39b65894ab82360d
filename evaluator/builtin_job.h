// What the built-in scorer does for one job. These may throw, as libtorch does.

#ifndef RUNCTL_EVALUATOR_BUILTIN_JOB_H_
#define RUNCTL_EVALUATOR_BUILTIN_JOB_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "ml/checkpoint/checkpoint.h"
#include "ml/data/dataset.h"
#include "ml/user_code.h"
#include "runctl/v1/evaluator_service.pb.h"

namespace runctl::evaluator {

// What a job needs beside its checkpoint.
struct JobData {
  ml::UserCode code;
  ml::Dataset data;
};

absl::StatusOr<JobData> LoadJobData(const v1::Job& job, const v1::DataSchema& schema);

// Equal for jobs that may share their data; empty for a job whose data is its own.
std::string JobDataKey(const v1::Job& job);

// The scores are empty for a task that writes predictions.
absl::StatusOr<v1::Scores> DoJob(const v1::Job& job, const ml::Checkpoint& checkpoint,
                                 const JobData& loaded, std::function<void()> on_batch);

}  // namespace runctl::evaluator

#endif  // RUNCTL_EVALUATOR_BUILTIN_JOB_H_
