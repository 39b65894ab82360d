// Numbers as tables spell them.

#ifndef RUNCTL_ML_DATA_NUMBERS_H_
#define RUNCTL_ML_DATA_NUMBERS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"

namespace runctl::ml {

// A finite number, with a decimal point or a decimal comma.
std::optional<double> ParseNumber(std::string_view cell);

// Watches the numbers of one file, so that a thousands separator is never taken for a decimal one.
class DecimalCheck {
 public:
  // `cell` is a number.
  void Note(std::string_view cell, int64_t line);

  // InvalidArgument, starting with "LINE: ", if the file mixes both marks or leaves them in doubt.
  absl::Status Verdict(char delimiter) const;

 private:
  struct Mark {
    // The first line with this mark, or 0.
    int64_t line = 0;
    std::string example;
    // Whether some number, such as 0,5, shows that it does not group thousands.
    bool decimal = false;
  };

  Mark point_;
  Mark comma_;
};

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_NUMBERS_H_
