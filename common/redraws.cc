#include "common/redraws.h"

#include <algorithm>
#include <utility>

#include "common/output.h"

namespace runctl {
namespace {

constexpr std::string_view kCursorUp = "\x1b[A";
constexpr size_t kLongestDrawing = size_t{64} << 10;

}  // namespace

std::string Redraws::Add(std::string_view output) {
  std::string final;
  while (!output.empty()) {
    const size_t end = std::min(output.find_first_of("\r\n"), output.size());
    AddText(output.substr(0, end), final);
    if (end == output.size()) break;
    while (drawing_.ends_with(kCursorUp)) {
      drawing_.resize(drawing_.size() - kCursorUp.size());
      ++up_;
    }
    if (output[end] == '\r') {
      if (&unfinished() == &drawing_) drawn_.swap(drawing_);
      drawing_.clear();
      descents_ = 0;
    } else if (up_ > 0) {
      --up_;
      ++descents_;
    } else {
      EndLine(final);
    }
    output.remove_prefix(end + 1);
  }
  return final;
}

const std::string& Redraws::unfinished() const {
  return drawn_.empty() || !ScreenLine(drawing_).empty() ? drawing_ : drawn_;
}

void Redraws::AddText(std::string_view text, std::string& final) {
  if (text.empty()) return;
  // A redraw would have begun with a carriage return.
  if (descents_ > 0) EndLine(final);
  drawing_ += text;
  if (drawing_.size() <= kLongestDrawing) return;
  final += std::exchange(drawing_, "");
  drawn_.clear();
}

void Redraws::EndLine(std::string& final) {
  final.append(unfinished()).push_back('\n');
  drawing_.clear();
  drawn_.clear();
  up_ = descents_ = 0;
}

}  // namespace runctl
