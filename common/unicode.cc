#include "common/unicode.h"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace runctl {
namespace {

bool IsContinuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

const utf8proc_uint8_t* Bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

// The length of the character that `text` starts with, or 0 if that is not valid UTF-8.
size_t CharacterLength(std::string_view text) {
  if (absl::ascii_isascii(text[0])) return 1;
  utf8proc_int32_t code = 0;
  return std::max<utf8proc_ssize_t>(0, utf8proc_iterate(Bytes(text), std::ssize(text), &code));
}

std::string Normalized(std::string_view text, int options) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(Bytes(text), std::ssize(text), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const absl::Cleanup release = [&] { std::free(mapped); };
  return size < 0 ? std::string(text) : std::string(mapped, mapped + size);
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

std::string Composed(std::string_view text) {
  return std::ranges::all_of(text, absl::ascii_isascii) ? std::string(text) : Normalized(text, 0);
}

std::string Folded(std::string_view text) {
  return Normalized(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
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
