#ifndef RUNCTL_COMMON_REDRAWS_H_
#define RUNCTL_COMMON_REDRAWS_H_

#include <string>
#include <string_view>

namespace runctl {

// Takes a program's output apart into the lines that stay on a terminal and the one that is being
// drawn, and drops what a progress bar has drawn over.
class Redraws {
 public:
  // Returns what has become final: whole lines, or the start of a very long one.
  std::string Add(std::string_view output);

  // The line that has not ended, as it was last drawn.
  const std::string& unfinished() const;

 private:
  void AddText(std::string_view text, std::string& final);
  void EndLine(std::string& final);

  // Since the last carriage return, and the drawing before it.
  std::string drawing_;
  std::string drawn_;
  // Nested bars go down with line breaks and come back with the cursor. These are how many lines
  // the cursor has gone up, and how many line breaks may only have taken it down again.
  int up_ = 0;
  int descents_ = 0;
};

}  // namespace runctl

#endif  // RUNCTL_COMMON_REDRAWS_H_
