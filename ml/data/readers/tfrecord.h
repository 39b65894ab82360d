#ifndef RUNCTL_ML_DATA_READERS_TFRECORD_H_
#define RUNCTL_ML_DATA_READERS_TFRECORD_H_

#include <string>
#include <string_view>

#include "ml/data/mapping.h"
#include "ml/data/readers/source.h"

namespace runctl::ml {

bool IsTfRecord(std::string_view bytes);

// Records of tf.train.Example. Bytes are a PNG or JPEG image, raw pixels that fill `data.shape`, or
// text.
SourceOr OpenTfRecord(const std::string& path, Mapping file, const ReadOptions& options);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_READERS_TFRECORD_H_
