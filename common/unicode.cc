#include "common/unicode.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace runctl {
namespace {

bool IsContinuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

// The length of the character that `text` starts with, or 0 if that is not valid UTF-8.
size_t CharacterLength(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80) return 1;
  if (first < 0xC2 || first > 0xF4) return 0;
  const size_t length = 2 + static_cast<size_t>(first >= 0xE0) + static_cast<size_t>(first >= 0xF0);
  if (text.size() < length || !std::ranges::all_of(text.substr(1, length - 1), IsContinuation)) {
    return 0;
  }
  const auto second = static_cast<uint8_t>(text[1]);
  const bool overlong = (first == 0xE0 && second < 0xA0) || (first == 0xF0 && second < 0x90);
  const bool out_of_range = (first == 0xED && second >= 0xA0) || (first == 0xF4 && second >= 0x90);
  return overlong || out_of_range ? 0 : length;
}

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

// The encoding of `bytes` by iconv's name, or null for UTF-8. Without a byte-order mark, UTF-16
// shows by the zero halves of its first two characters.
const char* DetectEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  if (bytes.size() >= 4) {
    if (bytes[0] != 0 && bytes[1] == 0 && bytes[2] != 0 && bytes[3] == 0) return "UTF-16LE";
    if (bytes[0] == 0 && bytes[1] != 0 && bytes[2] == 0 && bytes[3] != 0) return "UTF-16BE";
  }
  return IsUtf8(bytes) ? nullptr : "WINDOWS-1252";
}

absl::StatusOr<std::string> ConvertToUtf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return absl::InvalidArgumentError(
        absl::StrCat("this system cannot read ", encoding, "; save the file as UTF-8"));
  }
  std::string text(3 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) {
    return absl::InvalidArgumentError(absl::StrCat("this is not text: byte ",
                                                   bytes.size() - in_left,
                                                   " is valid in neither UTF-8 nor ", encoding));
  }
  text.resize(text.size() - out_left);
  return text;
}

void UnifyLineBreaks(std::string& text) {
  size_t size = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && i + 1 < text.size() && text[i + 1] == '\n') continue;
    text[size++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(size);
}

std::string Escape(std::string_view text, bool keep_layout) {
  std::string result;
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    const auto first = static_cast<uint8_t>(text[0]);
    const bool control = first < 0x20 || first == 0x7F ||
                         (length == 2 && first == 0xC2 && static_cast<uint8_t>(text[1]) < 0xA0);
    const bool layout = first == '\n' || first == '\t';
    if (length == 0 || (control && !(layout && keep_layout))) {
      absl::StrAppendFormat(&result, "\\x%02x", first);
      text.remove_prefix(1);
    } else {
      result += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return result;
}

}  // namespace

absl::StatusOr<std::string> DecodeText(std::string bytes) {
  if (const char* encoding = DetectEncoding(bytes)) {
    ABSL_ASSIGN_OR_RETURN(bytes, ConvertToUtf8(std::move(bytes), encoding));
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  // DOS tools end a file with Ctrl-Z.
  if (bytes.ends_with('\x1A')) bytes.pop_back();
  if (bytes.find('\0') != std::string::npos) {
    return absl::InvalidArgumentError("this is not text: it holds a zero byte");
  }
  UnifyLineBreaks(bytes);
  return bytes;
}

std::string Printable(std::string_view text) { return Escape(text, /*keep_layout=*/true); }

std::string PrintableLine(std::string_view text) { return Escape(text, /*keep_layout=*/false); }

std::string_view Utf8Prefix(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  size_t end = max_bytes;
  while (end > 0 && end + 3 > max_bytes && IsContinuation(text[end])) --end;
  return text.substr(0, end);
}

size_t CharacterCount(std::string_view text) {
  return text.size() - std::ranges::count_if(text, IsContinuation);
}

}  // namespace runctl
